#include "bundle/left_alone.hpp"

#include <fmt/format.h>

#include <set>

namespace hatmpi {

Strings level_flags(const Tuning& tuning) {
  Strings flags;
  if (tuning.level() != Level::safe) flags = {"--level", name_of(tuning.level())};
  if (tuning.rules.granted.contains(Assumption::commutative))
    flags.emplace_back("--assume-commutative");
  return flags;
}

Strings layout_flags(const Layout& layout) {
  return {"--nodes", std::to_string(layout.nodes), "--ranks-per-node",
          join_numbers(layout.ranks_per_node, ",")};
}

Strings collectives_flag(const Tuning& tuning) {
  Strings names;
  for (const auto& entry : tuning.collectives) names.push_back(name_of(entry.first));
  for (const auto& setting : tuning.settings()) {
    const std::string call = name_of(setting.effect.traffic.at(0));
    if (setting.stage == Stage::collectives && !contains(names, call)) names.push_back(call);
  }
  return names.empty() ? Strings{} : Strings{"--collectives", join(names, ",")};
}

std::string measuring_command(const Tuning& tuning) {
  Strings words{"hatmpi", "bench", "--out", "DATASET"};
  append(words, layout_flags(tuning.layout));
  append(words, collectives_flag(tuning));
  append(words, level_flags(tuning));
  return shell_line(words);
}

Document left_alone(const Tuning& tuning) {
  std::map<Reason, std::set<std::string>> by_reason;
  for_each_decision(tuning, [&](Collective collective, const RankBlock& block, size_t i) {
    if (block.sizes[i].reason != Reason::none)
      by_reason[block.sizes[i].reason].insert(name_of(collective));
  });
  Document list = Document::array();
  for (const auto& [reason, names] : by_reason) {
    list.push_back(
        {{"reason", name_of(reason)}, {"meaning", explanation_of(reason)}, {"collectives", names}});
  }
  return list;
}

}  // namespace hatmpi
