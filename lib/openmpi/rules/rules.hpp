#pragma once

#include <map>
#include <string>

#include "openmpi/choice.hpp"

namespace hatmpi {

// From a communicator size, then from a size key, up to the next entry.
template <typename Value>
using ByRanksAndKey = std::map<int, std::map<Bytes, Value>>;

using RuleSet = std::map<Collective, ByRanksAndKey<Rule>>;

// As in Open MPI, the first entry also serves everything below it.
template <typename Map>
const auto& entry_covering(const Map& map, typename Map::key_type key) {
  const auto above = map.upper_bound(key);
  return (above == map.begin() ? above : std::prev(above))->second;
}

template <typename Value>
Value value_at(const ByRanksAndKey<Value>& blocks, int ranks, Bytes key) {
  if (blocks.empty()) return {};
  const auto& sizes = entry_covering(blocks, ranks);
  return sizes.empty() ? Value{} : entry_covering(sizes, key);
}

template <typename Value>
bool is_uniform(const ByRanksAndKey<Value>& table) {
  return table.size() == 1 && table.begin()->second.size() == 1;
}

// Drops entries that repeat the one before, which changes no lookup.
template <typename Map>
void merge_repeats(Map& map) {
  for (auto entry = map.begin(); entry != map.end();) {
    const bool repeats = entry != map.begin() && std::prev(entry)->second == entry->second;
    entry = repeats ? map.erase(entry) : std::next(entry);
  }
}

Rule find_rule(const RuleSet& rules, Collective collective, int ranks, Bytes key);
// Whether the algorithm obeys a rule's request limit.
bool limits_requests(Collective collective, int algorithm);
bool has_request_limit(const ByRanksAndKey<Rule>& blocks);
Rule rule_for(Collective collective, const Choice& choice);
Choice choice_of(Collective collective, const Rule& rule);
// The values of `top`, with those of `bottom` wherever `top` has one that `is_open`.
template <typename Value, typename IsOpen>
ByRanksAndKey<Value> overlay(const ByRanksAndKey<Value>& top, const ByRanksAndKey<Value>& bottom,
                             const IsOpen& is_open) {
  ByRanksAndKey<Value> merged{{1, {{0, Value{}}}}};
  for (const auto* layer : {&top, &bottom}) {
    for (const auto& block : *layer) merged[block.first].try_emplace(0);
  }
  for (auto& [ranks, sizes] : merged) {
    for (const auto* layer : {&top, &bottom}) {
      if (layer->empty()) continue;
      for (const auto& entry : entry_covering(*layer, ranks)) sizes.try_emplace(entry.first);
    }
    for (auto& [key, value] : sizes) {
      value = value_at(top, ranks, key);
      if (is_open(value)) value = value_at(bottom, ranks, key);
    }
    merge_repeats(sizes);
  }
  merge_repeats(merged);
  return merged;
}

// The rules of `top`, with those of `bottom` wherever `top` has algorithm 0.
RuleSet overlay(const RuleSet& top, const RuleSet& bottom);

}  // namespace hatmpi
