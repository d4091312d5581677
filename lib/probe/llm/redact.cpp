#include "probe/llm/redact.hpp"

#include <set>

#include "support/regex.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view hidden_mark = "[hidden]";
// Longer words are keys or encoded data, and would make matching slow.
constexpr size_t longest_word = 200;

bool names_hardware(const std::string& name) {
  static const Regex vocabulary(
      "^((connectx|cx|bluefield|quantum)-?[1-9](-?[a-z]{1,3})?|mlx[45](_[0-9]+)?|hfi1(_[0-9])?|"
      "mt[0-9]{4,5}|mcx[0-9]{3,6}[a-z-]+|[qfehnx]dr-?(10|14|40|56|[1248]00)(g|gb|gbps)?(-[a-z]+)?|"
      "(ib|opa|op|omni-path)-?[124]00|roce-?v[12]|(lp)?ddr[3-6]x?(-[0-9]{4})?|hbm[23]e?|"
      "(pcie-?|gen)[3-6](\\.0)?|x(4|8|16)|x86[_-]64|amd64|aarch64|arm64|armv[89][.0-9a-]*|ppc64(le)"
      "?|"
      "power(8|9|10|11)|a64fx|graviton[2-5]e?|zen[2-6]c?|neoverse-[nv][1-3]|e[357]-[0-9]{4}[a-z]?("
      "v[2-4])?|"
      "(epyc|xeon|gold|platinum)-?[0-9][0-9a-z]{3,4}|q(64|80)-[0-9]{2}|([ahv]100|g?[hb]200|mi[23]["
      "05]0[ax]?)|"
      "l[123][di]?|nps[124]|[oq]sfp[0-9]*|v[0-9](\\.[0-9]+){0,2}|"
      "(open-?mpi|ompi|ucx|hpc-?x)[-_]?v?[0-9]+\\.[0-9]+(\\.[0-9]+)?((rc|a)[0-9]+)?)$");
  return vocabulary.is_in(name);
}

// Names without a digit can be told from other words only by where they stand.
std::set<std::string> announced_hosts(const std::string& line) {
  static const Regex labelled(
      "(\\b(host ?names?|node ?names?|nodelist|node[ _]desc[a-z]*|fqdn)( is| are)?[\"']? ?[:=]? "
      "?(value=)?|"
      "\\bhosts?[\"']? ?[:=] ?|\\b(ssh|named|called|login node|head node) |@)[\"'`]?"
      "([a-z][a-z0-9_-]*(, ?[a-z][a-z0-9_-]*)*)");
  static const Regex alone("^(node|server|machine|system|name) ?[:=] ?([a-z][a-z0-9_-]*)$");
  static const Regex uname("^Linux ([a-z][a-z0-9_-]*) [0-9]");
  Strings lists = labelled.find_all(line, 6);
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
  static const Regex address(
      "[a-z]+://.*|[a-z0-9._-]+@[a-z0-9._-]+|[0-9]{1,3}(\\.[0-9]{1,3}){3}|"
      "[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,}|[0-9a-f]{2}(-[0-9a-f]{2}){5,}|"
      "[0-9a-f]{4}(\\.[0-9a-f]{4}){2,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|"
      "0x[0-9a-f]{9,}|[0-9a-f]{12,}|[a-z][a-z0-9_-]*\\[[0-9,-]+\\]");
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
