#include "bundle/routing.hpp"

#include <fmt/format.h>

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

template <typename Value>
bool is_uniform(const ByRanksAndKey<Value>& table) {
  return table.size() == 1 && table.begin()->second.size() == 1;
}

bool scales_with_ranks(Collective collective) {
  return facts_of(collective).size_key == SizeKey::bytes_times_ranks;
}

bool site_uses_ucc(const Tuning& tuning) {
  return contains(coll_components(tuning.machine), "ucc");
}

ByRanksAndKey<bool> served_by_ucc(const Tuning& tuning, Collective collective) {
  const bool by_default =
      site_uses_ucc(tuning) && contains(tuning.machine.stack.ucc_collectives, name_of(collective));
  return spread_out(tuning.collectives.at(collective), scales_with_ranks(collective), by_default,
                    [&](const Decision& decision) {
                      const bool stays =
                          decision.choice.is_default() || tuning.blocked_by(collective, decision);
                      return stays ? by_default : decision.choice.component == Component::ucc;
                    });
}

template <typename Map>
std::string upper_bound_text(const Map& map, typename Map::const_iterator entry, int less) {
  return std::next(entry) == map.end() ? "inf" : std::to_string(std::next(entry)->first - less);
}

}  // namespace

RuleSet tuned_rules(const Tuning& tuning) {
  RuleSet rules;
  for (const auto& entry : tuning.collectives) {
    const Collective collective = entry.first;
    auto table =
        spread_out(entry.second, scales_with_ranks(collective), Rule{},
                   [&](const Decision& decision) { return rule_for(collective, decision.choice); });
    if (!is_uniform(table)) rules[collective] = std::move(table);
  }
  return overlay(rules, tuning.machine.site_rules);
}

HanRules han_rules(const Tuning& tuning) {
  HanRules rules;
  for (const auto& [collective, blocks] : tuning.collectives) {
    // Decisions made on one node, or with one rank per node, were never compared with han.
    std::vector<RankBlock> compared;
    for (const auto& block : blocks) {
      const auto& layouts = tuning.layout.ranks_per_node;
      if (std::any_of(layouts.begin(), layouts.end(), [&](int per_node) {
            return per_node > 1 && block.min_ranks > per_node &&
                   block.min_ranks <= per_node * tuning.layout.nodes;
          })) {
        compared.push_back(block);
      }
    }
    auto table = spread_out(compared, false, Component::han, [](const Decision& decision) {
      return decision.choice.component == Component::tuned ? Component::tuned : Component::han;
    });
    if (han_serves(tuning.machine, collective) && !is_uniform(table))
      rules[collective] = std::move(table);
  }
  return rules;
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
        ranges.push_back(fmt::format("{}:{}-{}:[{}-{}]:0", name_of(entry.first),
                                     std::max<Bytes>(rule->first - 1, 0),
                                     upper_bound_text(block->second, rule, 0), block->first,
                                     upper_bound_text(table, block, 1)));
      }
    }
  }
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
