#include "openmpi/rules/reader.hpp"

#include <fmt/format.h>

#include <limits>

#include "openmpi/cell.hpp"
#include "openmpi/rules/json_reader.hpp"
#include "openmpi/rules/words.hpp"

namespace hatmpi {
namespace {

constexpr size_t max_problems = 100;

class ClassicReader {
 public:
  ClassicReader(std::string_view text, int inherited_requests, ParsedRules& result)
      : words_(text, 1), inherited_requests_(inherited_requests), result_(result) {}

  void read() {
    result_.first_stray_text = words_.drop_words_without_digits();
    for (int left = words_.count("the number of collectives"); left > 0; --left) read_collective();
    if (words_.at_end()) return;
    words_.word("");
    note("a count is too low: Open MPI ignores everything from here on");
  }

 private:
  void note(std::string message) {
    if (result_.problems.size() >= max_problems) words_.give_up("too many problems to go on");
    result_.problems.push_back({words_.line(), std::move(message)});
  }

  void read_collective() {
    const auto collective = static_cast<Collective>(
        words_.count("a collective's id", static_cast<int>(Collective::scatterv)));
    if (result_.rules.erase(collective) > 0) {
      note(name_of(collective) + " is listed twice: only the later entry counts");
    }
    result_.lines[{collective, whole_collective, whole_block}] = words_.line();
    int previous = -1;
    for (int left = words_.count("the number of communicator sizes"); left > 0; --left) {
      const int ranks = words_.count("a communicator size");
      if (ranks <= previous) note("communicator sizes must ascend, or blocks are misapplied");
      previous = ranks;
      result_.lines[{collective, ranks, whole_block}] = words_.line();
      result_.rules[collective][ranks] = read_block(collective, ranks);
    }
  }

  std::map<Bytes, Rule> read_block(Collective collective, int ranks) {
    std::map<Bytes, Rule> sizes;
    Bytes previous = -1;
    for (int left = words_.count("the number of rules"); left > 0; --left) {
      const Bytes key = words_.number("a message size", std::numeric_limits<Bytes>::max());
      if (sizes.empty() && key != 0) {
        note("the first rule of a block must start at size 0, or Open MPI drops the whole file");
      }
      if (key <= previous)
        note("message sizes must ascend, or rules are misapplied; is the count of rules too high?");
      previous = key;
      result_.lines[{collective, ranks, key}] = words_.line();
      sizes[key] = read_rule(collective);
    }
    return sizes;
  }

  Rule read_rule(Collective collective) {
    const int first_line = words_.line();
    Rule rule{words_.count("an algorithm"), words_.count("a fan-in/out"),
              words_.count("a segment size")};
    if (result_.dialect == Dialect::classic_v2 && words_.line_goes_on()) {
      rule.max_requests = words_.count("a request limit");
    } else if (collective == Collective::alltoall && limits_requests(collective, rule.algorithm)) {
      rule.max_requests = inherited_requests_;
    }
    if (result_.dialect == Dialect::classic && words_.fifth_column_follows()) {
      words_.give_up(
          "a fifth column needs 'rule-file-version-2' as the very first line; without it Open MPI "
          "misreads what follows and can abort the application");
    }
    if (words_.line() != first_line && words_.line_goes_on()) {
      words_.give_up("a rule ends in mid-line: a count is wrong, or a column is missing");
    }
    if (rule.algorithm != 0 && find_algorithm(collective, rule.algorithm) == nullptr) {
      note(fmt::format("{} has no algorithm {}: a matching call aborts the application",
                       name_of(collective), rule.algorithm));
    }
    return rule;
  }

  Words words_;
  int inherited_requests_;
  ParsedRules& result_;
};

}  // namespace

ParsedRules read_rules(std::string_view text, int inherited_requests) {
  if (trim(text).starts_with('{')) return read_json_rules(text);
  ParsedRules result;
  if (text.starts_with(classic_v2_header)) {
    result.dialect = Dialect::classic_v2;
    text.remove_prefix(classic_v2_header.size());
  } else if (const int line = Words(text, 1).line_of(classic_v2_header); line > 0) {
    result.problems.push_back(
        {line, "the version line must be the very first bytes, or Open MPI drops the whole file"});
    return result;
  }
  try {
    ClassicReader(text, inherited_requests, result).read();
  } catch (const Unreadable& unreadable) {
    result.problems.push_back(unreadable.problem);
  }
  return result;
}

}  // namespace hatmpi
