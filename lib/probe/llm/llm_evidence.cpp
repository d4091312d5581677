#include "probe/llm/llm_evidence.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/regex.hpp"

namespace hatmpi {
namespace {

// Words without which a text cannot state the fact.
std::string cue_of(std::string_view key) {
  static const std::string processors =
      "xeon|epyc|opteron|ryzen|core i[3-9]|power "
      "?[0-9]|a64fx|graviton|grace|ampere|altra|neoverse|thunderx|kunpeng";
  static const std::map<std::string_view, std::string> cues{
      {"cpu.model", processors},
      {"cpu.arch", "x86|aarch64|ppc64"},
      {"cpu.sockets", "socket|package|processor|cpu|" + processors},
      {"cpu.cores", "core|[0-9]c\\b"},
      {"cpu.numa_nodes", "numa"},
      {"cpu.clock_mhz", "[gm]hz"},
      {"memory_bytes", "mem|\\bram\\b|ddr|hbm|dimm"},
      {"fabric.kind",
       "infiniband|\\b(ib|opa|efa|tcp)\\b|\\b[qfehnx]dr|omni|fabric|\\broce|iwarp|ethernet|gbe"},
      {"fabric.adapter",
       "connect-?(x|ib)|bluefield|\\bm?cx-?[0-9]|\\bmt[0-9]|hfi|\\befa\\b|elastic "
       "fabric|truescale|broadcom|chelsio"},
      {"fabric.ports", "\\b(port|rail|link|hca|adapter|nic)s?\\b"},
      {"fabric.rate_gbps", "gb/s|gbps|gbit|gigabit|gbe|[0-9] ?g\\b|\\b[qfehnx]dr"},
      {"fabric.firmware", "firmware|\\bfw"},
      {"fabric.topology", "fat.tree|dragonfly|torus|hypercube"},
      {"stack.openmpi", "open[ -]?mpi|\\bompi"},
      {"stack.ucx", "ucx"}};
  return cues.at(key);
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Not within a longer word or number: "4 cores" is not in "64 cores", nor "4.1" in "4.1.6".
size_t find_whole(const std::string& text, const std::string& part) {
  const auto joined = [&](size_t left, size_t right) {
    if (right == 0 || right >= text.size()) return false;
    const auto digit = [&](size_t i) {
      return i < text.size() && std::isdigit(static_cast<unsigned char>(text[i])) != 0;
    };
    const bool decimal = (text[right] == '.' && digit(left) && digit(right + 1)) ||
                         (text[left] == '.' && digit(left - 1) && digit(right));
    return decimal || (is_word_character(text[left]) && is_word_character(text[right]) &&
                       digit(left) == digit(right));
  };
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    if (!joined(at - 1, at) && !joined(at + part.size() - 1, at + part.size())) return at;
  }
  return std::string::npos;
}

bool mentions(const std::string& text, const std::string& expression) {
  return Regex(expression).is_in(text);
}

// Each # in the expression stands for the number, in digits or as a word.
bool mentions_number(const std::string& text, const std::string& expression, double number) {
  static const std::map<double, std::string> words{
      {1, "|one|single"}, {2, "|two|dual|twin"}, {4, "|four|quad"}, {8, "|eight"}};
  const std::string digits = fmt::format("{:.10g}", number);
  const std::string spelled = fmt::format("({}{}{})", replace_all(digits, ".", "[.,]"),
                                          has_text(digits, ".") ? "0*" : "(\\.0+)?",
                                          words.contains(number) ? words.at(number) : "");
  // < and > mark the ends of a number.
  const std::string whole = replace_all(replace_all(expression, "<", "(^|[^0-9a-z.,-]|[0-9]x)"),
                                        ">", "($|[^0-9a-z.,-]|[.,]( |$))");
  return mentions(text, replace_all(whole, "#", spelled));
}

bool states_cores(const Quotation& quotation, double cores, const Machine& known) {
  const auto& [words, context] = quotation;
  const char* per_socket =
      "<#(-core|c\\b| cores? ?(each|(per|/) ?(socket|cpu|processor)))|"
      "cores? ?(per|/) ?(socket|cpu|processor)[^0-9]{0,4}#>";
  const char* counted = "<#[ -]?(physical |cpu |compute )?(cores?|c)\\b|cores?[^0-9,.]{0,20}#>";
  const char* per_node = "<#( [a-z]+)? cores ?(per|/|in) ?(node|total)|<# total";
  if (mentions_number(words, counted, cores)) {
    return known.cpu.sockets == 1 || mentions_number(context, per_node, cores) ||
           !mentions_number(context, per_socket, cores);
  }
  const double each = cores / static_cast<double>(known.cpu.sockets.value_or(1));
  return mentions_number(words, counted, each) && mentions_number(context, per_socket, each);
}

bool states_rate(const std::string& words, double gbps) {
  static const std::map<double, std::string> generations{{40, "qdr|fdr-?10"},
                                                         {56, "fdr($|[^-1])|fdr-?14"},
                                                         {100, "edr|hdr[ -]?100"},
                                                         {200, "hdr|ndr[ -]?200"},
                                                         {400, "ndr"},
                                                         {800, "xdr"}};
  if (mentions_number(words, "(<|dr)# ?-?(gb/s|gbps|gbit|gigabit|gbe|g\\b)|gb(ps|/s)[^0-9]{0,4}#>",
                      gbps))
    return true;
  // HDR100 is half of HDR.
  const bool halved = mentions(words, gbps == 200 ? "hdr[ -]?100" : "ndr[ -]?200") && gbps >= 200;
  return generations.contains(gbps) && !halved &&
         mentions(words, "\\b(" + generations.at(gbps) + ")");
}

bool states_number(const Quotation& quotation, std::string_view key, double value,
                   const Machine& known) {
  const auto says = [&](const char* expression, double unit = 1) {
    return mentions_number(quotation.words, expression, value / unit);
  };
  if (key == "cpu.cores") return states_cores(quotation, value, known);
  if (key == "fabric.rate_gbps") return states_rate(quotation.words, value);
  if (key == "cpu.clock_mhz") {
    return says("<# ?ghz", 1000) || says("<# ?mhz|mhz[^0-9]{0,4}#>");
  }
  if (key == "memory_bytes") {
    return (says("<# ?gi?b($|[^/a-z])", GiB) || says("<# ?ti?b", 1024 * GiB)) &&
           could_state(quotation.context, key);
  }
  if (key == "cpu.sockets") {
    return says(
        "<#( ?(x|×))?[ -]([0-9]+-core )?(socket|cpu|processor|intel|amd|ibm|xeon|epyc|ampere|"
        "fujitsu|nvidia grace)|(sockets?|packages?)( per node)?[ :=|]{1,4}#>");
  }
  if (key == "cpu.numa_nodes") return says("<# numa|numa[^0-9,.]{0,20}#>");
  return says(
      "<#( ?(x|×))?[ -]([a-z0-9/-]+ ){0,4}(ports?|rails?|links?|hcas?|adapters?|nics?)\\b|"
      "(ports?|rails?)[^0-9,.]{0,12}#>");
}

bool states_fabric(const Quotation& quotation, const std::string& kind) {
  static const std::map<std::string, std::string> names{
      {"infiniband", "infiniband|\\bib\\b|\\b[qfehnx]dr"},
      {"omnipath", "omni-? ?path|\\bopa\\b"},
      {"efa", "\\befa\\b|elastic fabric"},
      {"roce", "\\broce|converged ethernet"},
      {"iwarp", "iwarp"},
      {"tcp", "ethernet|gbe\\b|\\btcp\\b"}};
  if (!names.contains(kind) || !mentions(quotation.words, names.at(kind))) return false;
  if (mentions(quotation.context,
               "\\b(no|not|without|than|instead of) (an? )?(" + names.at(kind) + ")")) {
    return false;
  }
  // The other fabrics are sold with InfiniBand's and Ethernet's words.
  return (kind != "infiniband" && kind != "tcp") ||
         std::none_of(names.begin(), names.end(), [&](const auto& other) {
           return other.first != kind && other.first != "tcp" &&
                  mentions(quotation.context, other.second);
         });
}

bool states_text(const Quotation& quotation, std::string_view key, const std::string& value) {
  if (key == "fabric.kind") return states_fabric(quotation, value);
  const auto spaced = [](const std::string& text) { return join(split(text, " -"), " "); };
  if (find_whole(spaced(quotation.words), spaced(value)) == std::string::npos) return false;
  if (key == "cpu.model" || key == "fabric.adapter") return could_state(value, key);
  if (key != "fabric.firmware" && !key.starts_with("stack.")) return true;
  if (!mentions(value, "^[0-9]+(\\.[0-9]+){1,3}((rc|a)[0-9]+)?$")) return false;
  return mentions(quotation.context,
                  "(" + cue_of(key) + ")[^0-9,;]{0,24}" + replace_all(value, ".", "\\."));
}

}  // namespace

bool could_state(const std::string& text, std::string_view key) {
  return mentions(text, cue_of(key));
}

std::optional<Quotation> find_quotation(const std::string& text, const std::string& words) {
  const std::string wanted = lower(join(split(words), " "));
  const std::string flat = lower(replace_all(text, "\n", " "));
  const size_t at = wanted.empty() ? std::string::npos : find_whole(flat, wanted);
  if (at == std::string::npos) return std::nullopt;
  const size_t start = text.rfind('\n', at) + 1;
  return Quotation{wanted, flat.substr(start, text.find('\n', at + wanted.size()) - start)};
}

bool states(const Quotation& quotation, std::string_view key, const Document& value,
            const Machine& known) {
  return value.is_number() ? states_number(quotation, key, value.get<double>(), known)
                           : states_text(quotation, key, lower(value.get<std::string>()));
}

}  // namespace hatmpi
