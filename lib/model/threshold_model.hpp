#pragma once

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
  // The paths that were measured on this kind of fabric, and with which protocol engines.
  std::vector<Path> paths;
  Strings engines;

  bool empty() const { return eager.empty(); }
  ProtocolCurves predict(const Machine& machine, const std::vector<Path>& wanted) const;
  bool has_seen(const Machine& machine, const std::vector<Path>& wanted) const;
};

ThresholdModel train_threshold_model(const ThresholdModel& start,
                                     const std::vector<const Dataset*>& datasets, int seed);

}  // namespace hatmpi
