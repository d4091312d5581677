#include "probe/llm/redact.hpp"

#include <set>

#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view hidden_mark = "[hidden]";
// Longer words are keys or encoded data, and would make matching slow.
constexpr size_t longest_word = 200;

std::string any_of_patterns(const Strings& patterns) { return "(" + join(patterns, "|") + ")"; }

bool names_hardware(const std::string& name) {
  static const Strings patterns{
      // Adapters and switches: ConnectX-6, mlx5_0, hfi1_0, MT4123, MCX653105A-HDAT, QSFP56.
      R"((connectx|cx|bluefield|quantum)-?[1-9](-?[a-z]{1,3})?)",
      R"(mlx[45](_[0-9]+)?|hfi1(_[0-9])?|mt[0-9]{4,5}|mcx[0-9]{3,6}[a-z-]+|[oq]sfp[0-9]*)",
      // Fabrics: HDR100, EDR-100Gb, OPA100, RoCEv2.
      R"([qfehnx]dr-?(10|14|40|56|[1248]00)(g|gb|gbps)?(-[a-z]+)?)",
      R"((ib|opa|op|omni-path)-?[124]00|roce-?v[12])",
      // Memory and buses: DDR5-4800, HBM2e, L1d, NPS4, PCIe4.0, x16.
      R"((lp)?ddr[3-6]x?(-[0-9]{4})?|hbm[23]e?|l[123][di]?|nps[124])",
      R"((pcie-?|gen)[3-6](\.0)?|x(4|8|16))",
      // Architectures and cores: x86_64, ARMv8.2, POWER9, Zen4, Neoverse-V2.
      R"(x86[_-]64|amd64|aarch64|arm64|armv[89][.0-9a-]*|ppc64(le)?)",
      R"(power(8|9|10|11)|a64fx|graviton[2-5]e?|zen[2-6]c?|neoverse-[nv][1-3])",
      // Processors: E5-2680v4, EPYC-7763, Q80-30.
      R"(e[357]-[0-9]{4}[a-z]?(v[2-4])?|(epyc|xeon|gold|platinum)-?[0-9][0-9a-z]{3,4}|q(64|80)-[0-9]{2})",
      // GPUs: A100, GH200, MI250X.
      R"([ahv]100|g?[hb]200|mi[23][05]0[ax]?)",
      // Versions: v2.18, openmpi-4.1.7rc1.
      R"(v[0-9](\.[0-9]+){0,2})",
      R"((open-?mpi|ompi|ucx|hpc-?x)[-_]?v?[0-9]+\.[0-9]+(\.[0-9]+)?((rc|a)[0-9]+)?)",
  };
  static const Regex vocabulary("^" + any_of_patterns(patterns) + "$");
  return vocabulary.is_in(name);
}

// Names without a digit can be told from other words only by where they stand.
std::set<std::string> announced_hosts(const std::string& line) {
  static const Strings labels_of_hosts{
      // hostname is, "NodeName":
      R"(\b(host ?names?|node ?names?|nodelist|node[ _]desc[a-z]*|fqdn)( is| are)?["']? ?[:=]? ?(value=)?)",
      // host=
      R"(\bhosts?["']? ?[:=] ?)",
      // ssh alpha, admin@alpha
      R"(\b(ssh|named|called|login node|head node) |@)",
  };
  static const Regex labelled(any_of_patterns(labels_of_hosts) +
                              R"(["'`]?([a-z][a-z0-9_-]*(, ?[a-z][a-z0-9_-]*)*))");
  // The labels' own groups come first.
  constexpr size_t list_group = 6;
  static const Regex alone("^(node|server|machine|system|name) ?[:=] ?([a-z][a-z0-9_-]*)$");
  static const Regex uname("^Linux ([a-z][a-z0-9_-]*) [0-9]");
  Strings lists = labelled.find_all(line, list_group);
  append(lists, alone.find_all(line, 2));
  append(lists, uname.find_all(line, 1));
  for (const auto& word : split(line, " ()[]<>,;:=/\"'`")) {
    const Strings labels = split(word, ".");
    const bool qualified = labels.size() > 2 &&
                           std::all_of(labels.begin(), labels.end(), [](const std::string& label) {
                             return std::isalpha(static_cast<unsigned char>(label[0])) != 0;
                           });
    if (qualified) lists.push_back(labels[0]);
  }
  const Strings names = split(lower(join(lists, ",")), ",");
  return {names.begin(), names.end()};
}

bool looks_like_host(const std::string& name) {
  static const Regex numbered_or_dotted(
      "^[a-z].*[0-9]|[a-z0-9]\\.[a-z][a-z-]|-[0-9]+-[0-9]+-[0-9]");
  return numbered_or_dotted.is_in(name) && !names_hardware(name);
}

std::string redact_word(const std::string& word, const std::set<std::string>& hosts) {
  static const Strings addresses{
      // URLs and mail addresses.
      R"([a-z]+://.*|[a-z0-9._-]+@[a-z0-9._-]+)",
      // IPv4; IPv6, GIDs and MAC addresses with colons.
      R"([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,})",
      // MAC addresses with dashes or dots.
      R"([0-9a-f]{2}(-[0-9a-f]{2}){5,}|[0-9a-f]{4}(\.[0-9a-f]{4}){2,})",
      // UUIDs and GUIDs.
      R"([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{9,}|[0-9a-f]{12,})",
      // Slurm's node lists.
      R"([a-z][a-z0-9_-]*\[[0-9,-]+\])",
  };
  static const Regex address(any_of_patterns(addresses));
  static const Regex name("[a-z0-9]([a-z0-9._-]*[a-z0-9])?");
  const std::string text = address.replace(word, hidden_mark);
  std::string result;
  size_t done = 0;
  for (const auto& found : name.find_all(text)) {
    const size_t start = text.find(found, done);
    const bool hide = hosts.contains(lower(found)) || looks_like_host(found);
    result.append(text, done, start - done).append(hide ? hidden_mark : found);
    done = start + found.size();
  }
  return result.append(text, done);
}

}  // namespace

std::string redact(const std::string& text) {
  std::vector<Strings> lines;
  std::set<std::string> hosts;
  for (const auto& line : lines_of(text)) {
    Strings words = split(line);
    for (auto& word : words) {
      if (word.size() > longest_word) word = hidden_mark;
    }
    hosts.merge(announced_hosts(join(words, " ")));
    lines.push_back(std::move(words));
  }
  std::string result;
  for (auto& words : lines) {
    for (auto& word : words) word = redact_word(word, hosts);
    result += join(words, " ") + '\n';
  }
  return result;
}

}  // namespace hatmpi
