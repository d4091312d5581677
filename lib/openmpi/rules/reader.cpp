#include "openmpi/rules/reader.hpp"

#include <fmt/format.h>

#include <limits>

#include "openmpi/cell.hpp"
#include "openmpi/rules/json_reader.hpp"

namespace hatmpi {
namespace {

constexpr size_t max_problems = 100;
constexpr auto max_int = std::numeric_limits<int>::max();

struct Word {
  std::string text;
  int line = 0;
};

// Thrown where Open MPI, too, would give up or lose its place.
struct Unreadable {
  RulesProblem problem;
};

class Words {
 public:
  Words(std::string_view text, int first_line) {
    int line = first_line;
    while (!text.empty()) {
      // Only LF ends a comment in Open MPI's reader.
      const std::string_view content = text.substr(0, text.find('\n'));
      for (auto& word : split(content.substr(0, content.find('#')))) {
        words_.push_back({std::move(word), line});
      }
      text.remove_prefix(std::min(content.size() + 1, text.size()));
      ++line;
    }
  }

  // Zero when the word is absent.
  int line_of(std::string_view text) const {
    const auto found = std::find_if(words_.begin(), words_.end(),
                                    [&](const Word& word) { return word.text == text; });
    return found != words_.end() ? found->line : 0;
  }

  // Returns the line of the first.
  int drop_words_without_digits() {
    const auto is_text = [](const Word& word) {
      return word.text.find_first_of("0123456789") == std::string::npos;
    };
    const auto first = std::find_if(words_.begin(), words_.end(), is_text);
    const int line = first != words_.end() ? first->line : 0;
    std::erase_if(words_, is_text);
    return line;
  }

  // Whether the last word read and exactly one more end a line of five.
  bool fifth_column_follows() const {
    return next_ >= 5 && line_goes_on() && words_[next_ - 4].line == line() &&
           words_[next_ - 5].line != line() &&
           (next_ + 1 == words_.size() || words_[next_ + 1].line != line());
  }

  bool at_end() const { return next_ == words_.size(); }
  int line() const { return next_ > 0 ? words_[next_ - 1].line : 1; }
  bool line_goes_on() const { return !at_end() && words_[next_].line == line(); }

  const std::string& word(std::string_view what) {
    if (at_end())
      give_up(fmt::format("the file ends before {}, so Open MPI drops all of it", what));
    return words_[next_++].text;
  }

  Bytes number(std::string_view what, Bytes max = max_int) {
    const std::string& text = word(what);
    const auto value = parse_integer(text);
    if (!value) {
      give_up(fmt::format("{} is {}: Open MPI skips letters and takes any digits as a number", what,
                          cite(text)));
    }
    if (*value != 0 && text.starts_with('0')) {
      give_up(fmt::format("{} is {}: Open MPI reads a leading zero as octal", what, cite(text)));
    }
    if (*value < 0 || *value > max) give_up(fmt::format("{} is {}, out of range", what, text));
    return *value;
  }

  int count(std::string_view what, int max = max_int) {
    return static_cast<int>(number(what, max));
  }
  [[noreturn]] void give_up(std::string message) const {
    throw Unreadable{{line(), std::move(message)}};
  }

 private:
  std::vector<Word> words_;
  size_t next_ = 0;
};

class ClassicReader {
 public:
  ClassicReader(std::string_view text, ParsedRules& result) : words_(text, 1), result_(result) {}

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
  ParsedRules& result_;
};

}  // namespace

ParsedRules read_rules(std::string_view text) {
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
    ClassicReader(text, result).read();
  } catch (const Unreadable& unreadable) {
    result.problems.push_back(unreadable.problem);
  }
  return result;
}

std::optional<HanRules> read_han_rules(std::string_view text) {
  Words words(text, 1);
  HanRules rules;
  try {
    for (int collectives = words.count(""); collectives > 0; --collectives) {
      const auto collective = from_name<Collective>(words.word(""));
      if (!collective || words.count("") != 1 || words.word("") != "global_communicator") return {};
      auto& blocks = rules[*collective];
      for (int block_count = words.count(""); block_count > 0; --block_count) {
        auto& sizes = blocks[words.count("")];
        for (int rule_count = words.count(""); rule_count > 0; --rule_count) {
          const Bytes key = words.number("", std::numeric_limits<Bytes>::max());
          const auto component = from_name<Component>(words.word(""));
          if (component != Component::han && component != Component::tuned) return {};
          sizes[key] = *component;
        }
        if (!sizes.contains(0)) return {};
      }
      if (!blocks.contains(1)) return {};
    }
  } catch (const Unreadable&) {
    return {};
  }
  if (!words.at_end()) return {};
  return rules;
}

}  // namespace hatmpi
