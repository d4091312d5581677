#include "evaluate/threshold_trials.hpp"

#include <cmath>
#include <set>

#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

// Between nodes if the curves have that path.
Path deciding_path(const ProtocolCurves& curves) { return curves.rbegin()->first.first; }

Thresholds best_for(const Machine& machine, const ProtocolCurves& curves) {
  return choose_thresholds(curves, limits_of(machine, 2));
}

ThresholdTrial trial_of(const Model& model, const Dataset& dataset) {
  const Machine& machine = dataset.machine;
  const ProtocolCurves curves = protocol_curves(dataset.protocols);
  std::vector<Path> paths;
  for (const auto& entry : curves) {
    if (!contains(paths, entry.first.first)) paths.push_back(entry.first.first);
  }
  const ThresholdModel& predictor = model.thresholds_for(machine, deciding_path(curves));
  return {&machine, curves,
          choose_predicted_thresholds(predictor, predictor.predict(machine, paths),
                                      limits_of(machine, 2)),
          best_for(machine, curves)};
}

std::vector<const Dataset*> with_curves(const std::vector<Dataset>& datasets) {
  std::vector<const Dataset*> found;
  for (const auto& dataset : datasets) {
    if (!protocol_curves(dataset.protocols).empty()) found.push_back(&dataset);
  }
  return found;
}

bool spans_sites(const std::vector<const Dataset*>& datasets) {
  return std::ranges::any_of(datasets, [&](const Dataset* dataset) {
    return dataset->machine.site != datasets.front()->machine.site;
  });
}

Model threshold_model_of(const std::vector<const Dataset*>& datasets, int seed) {
  std::vector<Dataset> sweeps;
  for (const auto* dataset : datasets) sweeps.push_back({dataset->machine, {}, dataset->protocols});
  std::vector<const Dataset*> training;
  for (const auto& sweep : sweeps) training.push_back(&sweep);
  return train_model(training, {}, seed);
}

}  // namespace

std::vector<double> ThresholdTrial::savings() const {
  std::vector<double> shares = threshold_gains(curves, predicted);
  for (double& share : shares) share = 1 - std::exp(-share);
  return shares;
}

double ThresholdTrial::worst_loss() const {
  double worst = 0;
  for (const double saving : savings()) worst = std::max(worst, -saving);
  return worst;
}

std::vector<ThresholdTrial> try_thresholds(const std::vector<Dataset>& datasets, const Model* model,
                                           int seed) {
  const std::vector<const Dataset*> sweeps = with_curves(datasets);
  if (model == nullptr && sweeps.size() < 2) return {};
  const bool by_site = spans_sites(sweeps);
  std::map<std::vector<const Dataset*>, Model> trained;
  std::vector<ThresholdTrial> trials;
  for (const auto* held_out : sweeps) {
    std::vector<const Dataset*> others = sweeps;
    std::erase_if(others, [&](const Dataset* other) {
      return by_site ? other->machine.site == held_out->machine.site : other == held_out;
    });
    if (model == nullptr && !trained.contains(others))
      trained.emplace(others, threshold_model_of(others, seed));
    trials.push_back(trial_of(model != nullptr ? *model : trained.at(others), *held_out));
  }
  return trials;
}

bool carries_over(const std::vector<ThresholdTrial>& trials, FabricKind family) {
  std::set<std::string> gaining;
  for (const auto& trial : trials) {
    if (threshold_family_of(*trial.machine) != family || trial.savings().empty()) continue;
    if (trial.worst_loss() > policy::tolerated_predicted_protocol_loss) return false;
    if (mean(trial.savings()) > policy::least_protocol_gain) gaining.insert(trial.machine->site);
  }
  return gaining.size() >= policy::sites_to_trust_a_threshold;
}

void validate_thresholds(Model& model, const std::vector<Dataset>& datasets) {
  const std::vector<const Dataset*> sweeps = with_curves(datasets);
  std::vector<ThresholdTrial> trials;
  if (spans_sites(sweeps)) trials = try_thresholds(datasets, nullptr, model.seed);
  for (const auto* dataset : sweeps) {
    const ProtocolCurves curves = protocol_curves(dataset->protocols);
    const FabricKind family = threshold_family_of(dataset->machine);
    ThresholdModel& part = model.thresholds.at(family);
    part.carries_over = carries_over(trials, family);
    const auto blocking = curves.find({deciding_path(curves), Send::blocking});
    if (blocking == curves.end()) continue;
    const Bytes best = best_for(dataset->machine, curves)
                           .in_force(deciding_path(curves), Send::blocking)
                           .value_or(blocking->second.default_threshold);
    const auto [low, high] = part.range.value_or(std::pair(best, best));
    part.range = {std::min(low, best), std::max(high, best)};
  }
}

}  // namespace hatmpi
