#pragma once

#include <functional>

#include "search/questions.hpp"

namespace hatmpi {

struct SearchOptions {
  bool exhaustive = false;
  bool assume_commutative = false;
  // A now() value.
  double deadline = no_deadline;
  std::function<void(const std::vector<Measurement>&)> save;
  std::function<double()> now = now_seconds;
};

// Measures the sweeps, or the part of them that is worth it, one layout after the other. What the
// knowledge already holds is not measured again. False when time ran out first.
bool search(Knowledge& knowledge, Measurer& measurer, const std::vector<Sweep>& sweeps,
            const SearchOptions& options);

struct SweepCost {
  int points = 0;
  double seconds = 0;
};
// What the search is expected to spend on a sweep, by the model.
SweepCost expected_cost(Knowledge& knowledge, const Sweep& sweep, const Pace& pace,
                        bool exhaustive);

}  // namespace hatmpi
