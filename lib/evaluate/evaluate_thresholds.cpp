#include <cmath>

#include "evaluate/evaluate.hpp"
#include "numerics/statistics.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

double mean_log_time(const ProtocolCurves& curves, const Thresholds& thresholds) {
  std::vector<double> times;
  for (const auto& [key, curve] : curves) {
    const Bytes threshold =
        thresholds.in_force(key.first, key.second).value_or(curve.default_threshold);
    for (const auto& entry : curve.sizes)
      times.push_back(std::log(curve.time_us(entry.first, threshold)));
  }
  return mean(times);
}

Document score_thresholds(const Model& model, const Dataset& dataset,
                          const ProtocolCurves& curves) {
  std::vector<Path> paths;
  for (const auto& entry : curves) {
    if (!contains(paths, entry.first.first)) paths.push_back(entry.first.first);
  }
  const ThresholdLimits limits = limits_of(dataset.machine, 2);
  const Thresholds predicted = choose_thresholds(
      model.thresholds_for(dataset.machine).predict(dataset.machine, paths), limits);
  const Thresholds best = choose_thresholds(curves, limits);
  std::vector<double> savings = threshold_gains(curves, predicted);
  for (double& saving : savings) saving = 1 - std::exp(-saving);
  const auto against_best = [&](const Thresholds& other) {
    return round_to_digits(std::exp(mean_log_time(curves, other) - mean_log_time(curves, best)) - 1,
                           3);
  };
  return {{"dataset", dataset.machine.name},
          {"predicted", predicted.label()},
          {"best", best.label()},
          {"sizes_changed", savings.size()},
          {"gain", savings.empty() ? 0 : round_to_digits(mean(savings), 3)},
          {"loss", against_best(predicted)},
          {"default_loss", against_best({})}};
}

}  // namespace

Document evaluate_thresholds(const std::vector<Dataset>& datasets,
                             const EvaluationOptions& options) {
  std::vector<Dataset> sweeps;
  for (const auto& dataset : datasets) {
    if (!protocol_curves(dataset.protocols).empty())
      sweeps.push_back({dataset.machine, {}, dataset.protocols});
  }
  if (sweeps.size() < (options.model != nullptr ? 1U : 2U)) return {};
  Document document;
  for (const auto& held_out : sweeps) {
    std::vector<const Dataset*> others;
    for (const auto& dataset : sweeps) {
      if (&dataset != &held_out) others.push_back(&dataset);
    }
    const Model model =
        options.model != nullptr ? *options.model : train_model(others, {}, options.seed);
    document["results"].push_back(
        score_thresholds(model, held_out, protocol_curves(held_out.protocols)));
  }
  for (const char* key : {"gain", "loss", "default_loss"}) {
    std::vector<double> values;
    for (const auto& result : document["results"]) values.push_back(result[key].get<double>());
    document["mean"][key] = round_to_digits(mean(values), 3);
  }
  return document;
}

}  // namespace hatmpi
