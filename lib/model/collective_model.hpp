#pragma once

#include <map>

#include "model/learner.hpp"

namespace hatmpi {

// Why a prediction is not to be relied on, or why a cell keeps its default.
enum class Doubt {
  none,
  unfamiliar_fabric,
  unfamiliar_shape,
  unfamiliar_size,
  not_validated,
  unknown_default,
  gain_uncertain,
  not_measured,
  layouts_disagree,
  default_is_best,
  failed_verification,
  not_verified,
  no_safe_rule,
};
constexpr auto spellings(Doubt) {
  return std::array{"none",
                    "unfamiliar_fabric",
                    "unfamiliar_shape",
                    "unfamiliar_size",
                    "not_validated",
                    "unknown_default",
                    "gain_uncertain",
                    "not_measured",
                    "layouts_disagree",
                    "default_is_best",
                    "failed_verification",
                    "not_verified",
                    "no_safe_rule"};
}

// What the training data covered for one collective, within one node or between nodes.
struct Experience {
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
  std::vector<double> votes;
};

// The log gain over `reference` that every vote grants.
double agreed_gain(const Forecast& candidate, const Forecast& reference);
// The agreed gain at which a prediction is worth acting on.
double required_gain();

// Predicts collective times on one kind of fabric. The first learner saw every site, and each other
// one lacks some, so their disagreement shows what rests on a single site.
struct CollectiveModel {
  std::vector<Learner> learners;
  // By collective, and by whether the communicator spans nodes.
  std::map<std::pair<Collective, bool>, Experience> experience;
  double min_rate_gbps = 0;
  double max_rate_gbps = 0;

  // One forecast per choice of each query, in order.
  std::vector<Forecast> forecast(const Machine& machine, std::span<const Query> queries) const;
  Doubt doubt_about(const Machine& machine, const Cell& cell) const;
};

// `start` is a model to continue from, or one without learners.
CollectiveModel train_collective_model(const CollectiveModel& start,
                                       const std::vector<const Dataset*>& datasets, int seed);

}  // namespace hatmpi
