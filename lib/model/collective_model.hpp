#pragma once

#include <map>

#include "model/learner.hpp"
#include "model/reason.hpp"

namespace hatmpi {

// What the training data covered for one collective, within one node or between nodes.
struct Coverage {
  Strings sites;
  int max_ranks = 0;
  int max_ranks_per_node = 0;
  Bytes max_bytes = 0;
  // Predictions for each site, made without it, gained and almost never lost.
  bool carries_over = false;
};

struct Forecast {
  double log_time = 0;
  // The same from every learner, with and without its trees. Only differences within a cell count.
  std::vector<double> ensemble;
};

// The log gain over `reference` that every member of the ensemble grants.
double agreed_gain(const Forecast& candidate, const Forecast& reference);

// Predicts collective times on one kind of fabric. The first learner saw every site, and each other
// one lacks some, so their disagreement shows what rests on a single site.
struct CollectiveModel {
  std::vector<Learner> learners;
  // By collective, and by whether the communicator spans nodes.
  std::map<std::pair<Collective, bool>, Coverage> coverage;
  double min_rate_gbps = 0;
  double max_rate_gbps = 0;

  // One forecast per choice of each query, in order.
  std::vector<Forecast> forecast(const Machine& machine, std::span<const Query> queries) const;
  Reason reason_to_distrust(const Machine& machine, const Cell& cell) const;
};

// `start` is a model to continue from, or one without learners.
CollectiveModel train_collective_model(const CollectiveModel& start,
                                       const std::vector<const Dataset*>& datasets, int seed);

}  // namespace hatmpi
