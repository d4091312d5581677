#pragma once

#include <map>
#include <string>

#include "openmpi/choice.hpp"

namespace hatmpi {

// From a communicator size, then from a size key, up to the next entry.
template <typename Value>
using ByRanksAndKey = std::map<int, std::map<Bytes, Value>>;

using RuleSet = std::map<Collective, ByRanksAndKey<Rule>>;
// Whom han hands a call to. Its key is the size that OSU prints, for every collective.
using HanRules = std::map<Collective, ByRanksAndKey<Component>>;

// As in Open MPI, the first entry also serves everything below it.
template <typename Map>
const typename Map::mapped_type& entry_covering(const Map& map, typename Map::key_type key) {
  const auto above = map.upper_bound(key);
  return (above == map.begin() ? above : std::prev(above))->second;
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
Rule rule_for(Collective collective, const Choice& choice);
Choice choice_of(Collective collective, const Rule& rule);
// The rules of `top`, with those of `bottom` wherever `top` has algorithm 0.
RuleSet overlay(const RuleSet& top, const RuleSet& bottom);

}  // namespace hatmpi
