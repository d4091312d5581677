#pragma once

#include <set>

#include "dataset/protocol_curves.hpp"
#include "model/booster.hpp"

namespace hatmpi {

// As for collective_features(), a name must keep its meaning for ever.
Strings threshold_features();

// Predicts the eager and rendezvous curves from hardware, transport and UCX version.
struct ThresholdModel {
  // Log eager time over a plain latency and bandwidth estimate; log rendezvous over eager time;
  // log default threshold.
  std::vector<Booster> eager;
  std::vector<Booster> ratio;
  std::vector<Booster> default_threshold;
  // What it has seen on this kind of fabric.
  std::set<std::pair<Path, Send>> curves = {};
  Strings engines = {};
  std::set<std::string> node_types = {};
  // Its thresholds gained and did not lose on sites that were left out of training.
  bool carries_over = false;
  // The lowest and the highest of the training data's own best thresholds, for blocking sends.
  std::optional<std::pair<Bytes, Bytes>> range = {};
  // Inferred curves are too rough to tell machines apart. If it has seen no others, it predicts the
  // blocking threshold under which the worst size of any of them loses least.
  struct Safest {
    Bytes bytes = 0;
    // The mean over those machines and the sizes that change protocol.
    double speedup = 1;
  };
  std::optional<Safest> safest = {};

  bool empty() const { return eager.empty(); }
  // Only the curves that it has seen.
  ProtocolCurves predict(const Machine& machine, const std::vector<Path>& wanted) const;
  bool has_seen(Path path) const;
  bool knows_engine_of(const Machine& machine) const;
  bool knows_nodes_of(const Machine& machine) const;
};

ThresholdModel train_threshold_model(const ThresholdModel& start,
                                     const std::vector<const Dataset*>& datasets, int seed);

}  // namespace hatmpi
