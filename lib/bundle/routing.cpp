#include "bundle/routing.hpp"

#include <fmt/format.h>

#include "decide/candidates.hpp"
#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

// Lays a value over every rank count and size key, with `outside` beyond the covered ranks. A key
// of bytes times ranks drifts across a block, so such blocks are cut until it drifts by an eighth.
template <typename Value, typename ValueOf>
ByRanksAndKey<Value> spread_out(const std::vector<RankBlock>& blocks, bool key_scales,
                                const Value& outside, const ValueOf& value_of) {
  ByRanksAndKey<Value> table{{1, {{0, outside}}}};
  for (const auto& block : blocks) {
    for (int ranks = block.min_ranks; ranks <= block.max_ranks; ranks += std::max(ranks / 8, 1)) {
      auto& sizes = table[ranks] = {};
      for (const auto& decision : block.sizes)
        sizes[decision.from_bytes * (key_scales ? ranks : 1)] = value_of(decision);
      merge_repeats(sizes);
    }
    table[block.max_ranks + 1] = {{0, outside}};
  }
  merge_repeats(table);
  return table;
}

bool scales_with_ranks(Collective collective) {
  return facts_of(collective).size_key == SizeKey::bytes_times_ranks;
}

bool site_uses_ucc(const Tuning& tuning) {
  return contains(coll_components(tuning.running()), "ucc");
}

ByRanksAndKey<bool> served_by_ucc(const Tuning& tuning, Collective collective) {
  const bool by_default = site_uses_ucc(tuning) &&
                          contains(tuning.running().stack.ucc_collectives, name_of(collective));
  if (!can_steer_ucc(tuning.running(), collective)) return {{1, {{0, by_default}}}};
  return spread_out(tuning.collectives.at(collective), scales_with_ranks(collective), by_default,
                    [&](const Decision& decision) {
                      const bool stays =
                          decision.choice.is_default() || tuning.blocked_by(collective, decision);
                      return stays ? by_default : decision.choice.component == Component::ucc;
                    });
}

// Not on one node, with one rank per node, or where han gives up uneven nodes by itself. A block of
// several counts was judged by an uneven one, so han keeps the even ones in it.
bool was_compared_with_han(const Layout& layout, Collective collective, const RankBlock& block) {
  const auto& densities = layout.ranks_per_node;
  return std::any_of(densities.begin(), densities.end(), [&](int per_node) {
    const bool is_even = block.min_ranks == block.max_ranks && block.min_ranks % per_node == 0;
    return per_node > 1 && block.min_ranks > per_node &&
           block.min_ranks <= per_node * layout.nodes &&
           (is_even || !facts_of(collective).han_needs_even_nodes);
  });
}

template <typename Map>
std::string upper_bound_text(const Map& map, typename Map::const_iterator entry, int less) {
  return std::next(entry) == map.end() ? "inf" : std::to_string(std::next(entry)->first - less);
}

}  // namespace

bool stays_forced(const Tuning& tuning, Collective collective) {
  return site_only_forces(tuning.machine, collective) &&
         facts_of(collective).rules_read_ignored_type &&
         (!tuning.changes(collective) || tuning.forced.contains(collective));
}

RuleSet tuned_rules(const Tuning& tuning) {
  RuleSet rules;
  for (const auto& entry : tuning.collectives) {
    const Collective collective = entry.first;
    if (tuning.forced.contains(collective)) continue;
    auto table =
        spread_out(entry.second, scales_with_ranks(collective), Rule{},
                   [&](const Decision& decision) { return rule_for(collective, decision.choice); });
    if (!is_uniform(table)) rules[collective] = std::move(table);
  }
  RuleSet carried = tuning.running().site_rules;
  std::erase_if(carried, [&](const auto& entry) { return stays_forced(tuning, entry.first); });
  for (auto& [collective, blocks] : carried) {
    if (!keeps_forced_algorithm(tuning.running(), collective)) continue;
    for (auto& block : blocks) {
      for (auto& entry : block.second)
        entry.second = entry.second.max_requests > 0 ? Rule{} : entry.second;
    }
  }
  return overlay(rules, carried);
}

Dialect dialect_of(const Tuning& tuning) {
  return dialect_for(openmpi_of(tuning.machine), tuned_rules(tuning),
                     tuning.machine.stack.alltoall_max_requests.has_value());
}

HanRules han_rules(const Tuning& tuning) {
  const HanRules& sites = tuning.running().site_han_rules;
  HanRules rules = sites;
  const auto is_open = [](const std::string& target) { return target.empty(); };
  bool hands_over = false;
  for (const auto& [collective, blocks] : tuning.collectives) {
    if (!han_can_hand_over(tuning.running(), collective)) continue;
    std::vector<RankBlock> compared;
    for (const auto& block : blocks) {
      if (was_compared_with_han(tuning.layout, collective, block)) compared.push_back(block);
    }
    const HanTable ours = spread_out(compared, false, std::string(), [](const Decision& decision) {
      return decision.choice.component == Component::tuned ? "tuned" : "";
    });
    if (!han_serves(tuning.running(), collective) || is_uniform(ours)) continue;
    hands_over = true;
    const HanTable otherwise =
        overlay(global_han_table(sites, collective), {{1, {{0, "han"}}}}, is_open);
    rules[collective][HanLevel::global_communicator] = overlay(ours, otherwise, is_open);
  }
  return hands_over ? rules : HanRules{};
}

std::string ucc_exclusions(const Tuning& tuning) {
  Strings ranges;
  for (const auto& entry : tuning.collectives) {
    const auto table = served_by_ucc(tuning, entry.first);
    if (is_uniform(table)) continue;
    for (auto block = table.begin(); block != table.end(); ++block) {
      for (auto rule = block->second.begin(); rule != block->second.end(); ++rule) {
        if (rule->second) continue;
        // UCC keeps both ends of a size range that is cut out, and drops both ends of a team range.
        ranges.push_back(fmt::format("{}:host:{}-{}:[{}-{}]:0", name_of(entry.first),
                                     std::max<Bytes>(rule->first - 1, 0),
                                     upper_bound_text(block->second, rule, 0), block->first,
                                     upper_bound_text(table, block, 1)));
      }
    }
  }
  const Text& sites = tuning.running().stack.ucc_tune;
  if (sites && !ranges.empty()) ranges.insert(ranges.begin(), *sites);
  return join(ranges, "#");
}

Strings ucc_additions(const Tuning& tuning) {
  Strings names;
  for (const auto& entry : tuning.collectives) {
    if (!site_uses_ucc(tuning) && !is_uniform(served_by_ucc(tuning, entry.first)))
      names.push_back(name_of(entry.first));
  }
  return names;
}

}  // namespace hatmpi
