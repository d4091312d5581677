#include "openmpi/rules/han_rules.hpp"

#include "openmpi/releases.hpp"
#include "openmpi/rules/words.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

class HanReader {
 public:
  // Open MPI 4.1 takes a level only by its number, and knows no algorithms.
  HanReader(std::string_view text, const Version& openmpi)
      : words_(text, 1), takes_names_(openmpi >= openmpi_5) {}

  HanRules read() {
    HanRules rules;
    for (int left = words_.count("the number of collectives"); left > 0; --left) {
      auto& levels = rules[name_or_number<Collective>("a collective", true)] = {};
      for (int count = words_.count("the number of levels"); count > 0; --count) {
        const auto level = name_or_number<HanLevel>("a level", takes_names_);
        levels[level] = read_table();
      }
    }
    return rules;
  }

 private:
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
      table.erase(table.lower_bound(ranks), table.end());
      auto& sizes = table[ranks];
      for (int count = words_.count("the number of rules"); count > 0; --count) {
        const Bytes key = words_.number("a message size", std::numeric_limits<Bytes>::max());
        if (sizes.empty() && key > 1)
          words_.give_up("the first rule of a block must start at size 0");
        sizes.erase(sizes.lower_bound(key), sizes.end());
        sizes[key] = read_target();
      }
    }
    return table;
  }

  std::string read_target() {
    std::string target = words_.word("a component");
    if (!contains(han_components, target)) words_.give_up("han knows no component " + cite(target));
    if (target == "han" && takes_names_ && words_.next_starts_with('@')) {
      std::string algorithm = words_.word("").substr(1);
      if (algorithm.empty()) algorithm = words_.word("an algorithm");
      if (algorithm.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
        words_.give_up("han knows no algorithm " + cite(algorithm));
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
  bool takes_names_;
};

}  // namespace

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
