#pragma once

#include "dataset/protocol_curves.hpp"
#include "model/threshold_model.hpp"
#include "policy/policy.hpp"

namespace hatmpi {

struct ThresholdLimits {
  Bytes floor = policy::default_min_threshold;
  Bytes cap = 0;
  // Whether UCX takes a value per path.
  bool split = false;
  // Whether the site leaves UCX_RNDV_THRESH at auto, without which the blocking value is ignored.
  bool blocking_counts = true;
  // Whether only the blocking value may be set, which alone leaves a GPU's buffers as they are.
  bool only_blocking = false;
  // An application's share of time per message, by the first size of each range. Empty weighs all
  // alike.
  std::map<std::pair<Path, Send>, std::map<Bytes, double>> weights;

  double weight_at(std::pair<Path, Send> key, Bytes bytes) const;
  bool allow(const Thresholds& thresholds) const;
};

// The limits that the machine sets.
ThresholdLimits limits_of(const Machine& machine, int ranks_per_node);

// The best setting that gains beyond the noise and clearly loses nowhere; else nothing is set.
Thresholds choose_thresholds(const ProtocolCurves& curves, const ThresholdLimits& limits);
// For curves that a model predicts. One that knows only inferred curves has a single value instead.
Thresholds choose_predicted_thresholds(const ThresholdModel& model, const ProtocolCurves& curves,
                                       const ThresholdLimits& limits);
// The most promising settings that differ widely from each other, the best first. Two idle ranks do
// not show what wins in a busy job, so these need not gain on the curves.
std::vector<Thresholds> shortlist_thresholds(const ProtocolCurves& curves,
                                             const ThresholdLimits& limits);
// Log default time over new time, for every size whose protocol changes.
std::vector<double> threshold_gains(const ProtocolCurves& curves, const Thresholds& thresholds);

}  // namespace hatmpi
