#pragma once

#include "model/examples.hpp"

namespace hatmpi {

// The cost model with fitted constants, and trees for what it still gets wrong.
struct Learner {
  LogFactors factors{};
  std::vector<Booster> trees;
};

// Continues from `start`: its constants are the prior, and its trees stay.
Learner fit_learner(const Learner& start, const std::vector<const Example*>& examples, int seed);

// Log microseconds from the cost model alone, one per choice of each query.
std::vector<double> physical_log_times(const Physics& physics, std::span<const Query> queries);

}  // namespace hatmpi
