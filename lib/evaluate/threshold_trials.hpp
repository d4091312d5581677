#pragma once

#include "decide/thresholds.hpp"
#include "model/model.hpp"

// Predicted thresholds, tried on the curves of machines that the model has not seen.
namespace hatmpi {

struct ThresholdTrial {
  const Machine* machine = nullptr;
  ProtocolCurves curves;
  Thresholds predicted;
  Thresholds best;

  // The share of time saved at each size whose protocol changes.
  std::vector<double> savings() const;
  // The share by which the size that loses most is slowed.
  double worst_loss() const;
};

// One for each dataset with curves. Without a model, each site is held out of training in turn, or
// each dataset if they all come from one site.
std::vector<ThresholdTrial> try_thresholds(const std::vector<Dataset>& datasets, const Model* model,
                                           int seed);
// Whether those on one family of fabrics gained on enough sites, and lost on none.
bool carries_over(const std::vector<ThresholdTrial>& trials, FabricKind family);
// Records in a model how far the thresholds that it learnt from these datasets can be believed.
void validate_thresholds(Model& model, const std::vector<Dataset>& datasets);

}  // namespace hatmpi
