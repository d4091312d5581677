#pragma once

#include <string>
#include <vector>

#include "machine/facts.hpp"

namespace hatmpi {

struct Difference {
  std::string key;
  std::string before;
  std::string after;
  OnChange effect = OnChange::stale;
  // Known on one side only, so neither the same nor different.
  bool unchecked = false;

  bool is_stale() const { return effect == OnChange::stale && !unchecked; }
};

// Only facts that bear on a tuning: names, GUIDs and the current clock are left out.
std::vector<Difference> differences(const Machine& before, const Machine& after);
// "fabric.firmware 20.31 -> 20.41, ..." for the stale ones; empty when there are none.
std::string describe_stale(const std::vector<Difference>& differences);

}  // namespace hatmpi
