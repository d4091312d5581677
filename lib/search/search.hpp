#pragma once

#include <functional>

#include "search/acquisition.hpp"

namespace hatmpi {

struct SearchOptions {
  bool exhaustive = false;
  // Whether the level that loads by default may hold algorithms that need operations to commute.
  bool assume_commutative = false;
  // A now() value.
  double deadline = no_deadline;
  std::function<void(const std::vector<Measurement>&)> save;
  std::function<double()> now = now_seconds;
  // Whether to time wins again and locate crossovers. A recording or a simulation would only repeat
  // itself.
  bool refines = true;
  // The nodes of the largest job that the rules are for, if that is more than are measured.
  std::optional<int> larger_nodes = {};
};

// Measures the sweeps, or the part of them that is worth it, one layout after the other. What the
// posterior has already seen is not measured again. False when time ran out first.
bool search(Posterior& posterior, Measurer& measurer, const std::vector<Sweep>& sweeps,
            const SearchOptions& options);

struct SweepCost {
  int points = 0;
  double seconds = 0;
};
// What the search is expected to spend on each size of a sweep, by the model.
std::vector<SweepCost> expected_costs(Posterior& posterior, const Sweep& sweep, const Pace& pace,
                                      bool exhaustive);

}  // namespace hatmpi
