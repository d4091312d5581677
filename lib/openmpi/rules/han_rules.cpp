#include "openmpi/rules/han_rules.hpp"

#include "openmpi/releases.hpp"
#include "openmpi/rules/words.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

// Those for which han looks into the file, with its algorithms in the order of their numbers.
const std::map<Collective, Strings>& han_algorithms() {
  using enum Collective;
  static const Strings two{"default", "intra", "simple"};
  static const Strings three{"default", "intra", "simple", "reproducible"};
  static const std::map<Collective, Strings> algorithms{
      {allgather, two},   {allgatherv, {"default"}},
      {allreduce, three}, {barrier, {"default", "simple"}},
      {bcast, two},       {gather, two},
      {reduce, three},    {scatter, two}};
  return algorithms;
}

class HanReader {
 public:
  // Open MPI 4.1 takes a level only by its number, and knows no algorithms.
  HanReader(std::string_view text, const Version& openmpi)
      : words_(text, 1), openmpi_(openmpi), takes_names_(openmpi >= openmpi_5) {}

  HanRules read() {
    HanRules rules;
    for (int left = words_.count("the number of collectives"); left > 0; --left) {
      collective_ = name_or_number<Collective>("a collective", true);
      if (rules.contains(collective_))
        note(LintSeverity::warning,
             name_of(collective_) + " is listed twice: only the later entry counts");
      if (openmpi_ < openmpi_6 && !han_algorithms().contains(collective_))
        note(LintSeverity::warning, "han uses no rules for " + name_of(collective_));
      auto& levels = rules[collective_] = {};
      for (int count = words_.count("the number of levels"); count > 0; --count) {
        level_ = name_or_number<HanLevel>("a level", takes_names_);
        levels[level_] = read_table();
      }
    }
    if (!words_.at_end()) {
      words_.word("");
      note(LintSeverity::error, "a count is too low: han ignores everything from here on");
    }
    return rules;
  }

  // What han reads without giving up, but not as it was meant.
  std::vector<LintFinding> findings;

 private:
  void note(LintSeverity severity, std::string message) {
    constexpr size_t most_findings = 100;
    if (findings.size() < most_findings)
      findings.push_back({words_.line(), severity, std::move(message)});
  }

  template <typename Enum>
  Enum name_or_number(std::string_view what, bool takes_names) {
    const std::string& word = words_.word(what);
    const Strings names = names_of<Enum>();
    for (size_t i = 0; i < names.size(); ++i) {
      if (word == std::to_string(i) || (takes_names && word == names[i]))
        return static_cast<Enum>(i);
    }
    words_.give_up(fmt::format("{} is {}, which this Open MPI does not know", what, cite(word)));
  }

  HanTable read_table() {
    HanTable table;
    for (int left = words_.count("the number of communicator sizes"); left > 0; --left) {
      const int ranks = words_.count("a communicator size");
      if (table.empty() && ranks != 1) words_.give_up("the first communicator size must be 1");
      // han searches from the end, so a later entry hides every earlier one that is not below it.
      if (table.lower_bound(ranks) != table.end())
        note(LintSeverity::error,
             "communicator sizes must ascend, or this block hides earlier ones");
      table.erase(table.lower_bound(ranks), table.end());
      auto& sizes = table[ranks];
      for (int count = words_.count("the number of rules"); count > 0; --count) {
        const Bytes key = words_.number("a message size", std::numeric_limits<Bytes>::max());
        if (sizes.empty() && key > 1)
          words_.give_up("the first rule of a block must start at size 0");
        if (sizes.lower_bound(key) != sizes.end())
          note(LintSeverity::error, "message sizes must ascend, or this rule hides earlier ones");
        sizes.erase(sizes.lower_bound(key), sizes.end());
        sizes[key] = read_target();
      }
    }
    return table;
  }

  bool is_algorithm(const std::string& word) const {
    // Later releases have algorithms for more collectives.
    if (!han_algorithms().contains(collective_))
      return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    const Strings& names = han_algorithms().at(collective_);
    const auto number = parse_integer(word);
    return contains(names, word) || (number >= 0 && number < std::ssize(names));
  }

  std::string read_target() {
    std::string target = words_.word("a component");
    // han's own header shows numbers here, but its reader compares names only.
    if (const auto number = parse_integer(target);
        number >= 0 && number < std::ssize(han_components))
      words_.give_up(fmt::format("han takes a component only by its name; write {} for {}",
                                 han_components.at(static_cast<size_t>(*number)), target));
    if (!contains(han_components, target)) words_.give_up("han knows no component " + cite(target));
    const bool is_global = level_ == HanLevel::global_communicator;
    if (target == "han" && !is_global)
      note(LintSeverity::error, "han can serve only the global_communicator level");
    if (target != "han" && is_global && collective_ == Collective::allreduce && !takes_names_)
      note(LintSeverity::error,
           "Open MPI 4.1 crashes when han hands Allreduce to another component");
    if (target == "han" && words_.next_starts_with('@')) {
      if (!takes_names_) words_.give_up("han takes an algorithm only from Open MPI 5 on");
      std::string algorithm = words_.word("").substr(1);
      if (algorithm.empty()) algorithm = words_.word("an algorithm");
      if (!is_algorithm(algorithm))
        words_.give_up(
            fmt::format("han knows no algorithm {} for {}", cite(algorithm), name_of(collective_)));
      target += " @" + algorithm;
    }
    // han reads a list of segment sizes, and does nothing with it.
    if (words_.next_starts_with('[')) {
      while (!words_.word("the end of a list").ends_with(']')) {
      }
    }
    return target;
  }

  Words words_;
  Version openmpi_;
  bool takes_names_;
  Collective collective_{};
  HanLevel level_{};
};

// Whether the words nest as collectives, levels, blocks and rules do. Counts those rules.
int count_nested_rules(Words& words, int depth) {
  constexpr int rule_depth = 3;
  int rules = 0;
  for (int left = words.count(""); left > 0; --left) {
    words.number(
        "", depth == 1 ? std::ssize(names_of<HanLevel>()) - 1 : std::numeric_limits<Bytes>::max());
    if (depth == rule_depth) words.number("", std::ssize(han_components) - 1);
    rules += depth == rule_depth ? 1 : count_nested_rules(words, depth + 1);
  }
  return rules;
}

}  // namespace

bool has_hans_shape(std::string_view text) {
  try {
    Words words(text, 1);
    return count_nested_rules(words, 0) > 0 && words.at_end();
  } catch (const Unreadable&) {
    return false;
  }
}

const HanTable& global_han_table(const HanRules& rules, Collective collective) {
  static const HanTable none;
  const auto levels = rules.find(collective);
  if (levels == rules.end() || !levels->second.contains(HanLevel::global_communicator)) return none;
  return levels->second.at(HanLevel::global_communicator);
}

Component handed_to(const HanRules& rules, const Cell& cell) {
  const std::string target =
      value_at(global_han_table(rules, cell.collective), cell.shape.ranks, cell.bytes);
  if (target.empty() || target.starts_with("han")) return Component::han;
  return target == "tuned" ? Component::tuned : Component::other;
}

HanRules read_han_rules(std::string_view text, const Version& openmpi) {
  try {
    return HanReader(text, openmpi).read();
  } catch (const Unreadable& unreadable) {
    throw InputError("line {}: {}", unreadable.problem.line, unreadable.problem.message);
  }
}

bool looks_like_han_rules(std::string_view text) {
  const Strings levels = names_of<HanLevel>();
  bool follows_number = false;
  for (Words words(text, 1); !words.at_end();) {
    const std::string& word = words.word("");
    if (contains(levels, word) || (follows_number && contains(han_components, word))) return true;
    follows_number = parse_integer(word).has_value();
  }
  return has_hans_shape(text) && !read_rules(text).problems.empty();
}

std::vector<LintFinding> lint_han_rules(std::string_view text, const Version& openmpi) {
  HanReader reader(text, openmpi);
  try {
    reader.read();
  } catch (const Unreadable& unreadable) {
    reader.findings.push_back({unreadable.problem.line, LintSeverity::error,
                               "han cannot use this file: " + unreadable.problem.message});
  }
  return reader.findings;
}

std::string write_han_rules(const HanRules& rules, const Version& openmpi) {
  std::string text = fmt::format("{}\n", rules.size());
  for (const auto& [collective, levels] : rules) {
    text += fmt::format("{}\n{}\n", name_of(collective), levels.size());
    for (const auto& [level, blocks] : levels) {
      text += fmt::format(
          "{}\n{}\n",
          openmpi >= openmpi_5 ? name_of(level) : std::to_string(static_cast<int>(level)),
          blocks.size());
      for (const auto& [ranks, sizes] : blocks) {
        text += fmt::format("{}\n{}\n", ranks, sizes.size());
        for (const auto& [key, target] : sizes) text += fmt::format("{} {}\n", key, target);
      }
    }
  }
  return text;
}

}  // namespace hatmpi
