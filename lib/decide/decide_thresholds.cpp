#include <cmath>

#include "decide/decide.hpp"
#include "numerics/statistics.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

// Empty when the values may be set.
std::string reason_to_hold_back(const Model& model, const Machine& machine,
                                const TuningOptions& options, Origin origin) {
  if (machine.stack.pml && machine.stack.pml != "ucx") {
    return fmt::format("Open MPI uses the {} pml here, not UCX, so the threshold would do nothing",
                       *machine.stack.pml);
  }
  if (machine.gpu.count > 0 && !options.thresholds.on_gpu_nodes) {
    return "the nodes have GPUs and only host buffers were measured; --gpu-thresholds sets it "
           "anyway";
  }
  if (origin == Origin::measured || options.rules.trust == Trust::all) return {};
  if (options.rules.trust == Trust::measured) return "it was not measured";
  if (model.knows_thresholds_of(machine, paths_of(options.layout))) return {};
  return fmt::format(
      "extrapolated: the model has no threshold measurements from {} with this UCX protocol engine",
      machine.fabric.kind ? name_of(*machine.fabric.kind) : "this fabric");
}

}  // namespace

ThresholdDecision decide_thresholds(const Model& model, const Dataset& dataset,
                                    const TuningOptions& options) {
  const Machine& machine = dataset.machine;
  ThresholdDecision decision;
  if (!options.thresholds.enabled) {
    decision.reason = "--no-threshold was given";
    return decision;
  }
  ProtocolCurves curves = protocol_curves(dataset.protocols);
  const Origin origin = curves.empty() ? Origin::predicted : Origin::measured;
  if (curves.empty())
    curves = model.thresholds_for(machine).predict(machine, paths_of(options.layout));
  ThresholdLimits limits = limits_of(machine, options.layout.densest());
  limits.floor = options.thresholds.floor;
  limits.cap = options.thresholds.cap.value_or(limits.cap);
  limits.weights = options.thresholds.weights;
  for (const auto& [key, curve] : curves) {
    if (key.second != Send::windowed) decision.defaults[key] = curve.default_threshold;
  }
  // A floor above the cap leaves no value that respects both.
  if (limits.floor <= limits.cap) decision.values = choose_thresholds(curves, limits);
  decision.reason = reason_to_hold_back(model, machine, options, origin);
  if (!decision.values.any()) {
    if (decision.reason.empty()) {
      decision.reason = curves.empty()
                            ? "it was not measured, and the model has no threshold data"
                            : fmt::format("no value from {} to {} beats the default",
                                          format_bytes(limits.floor), format_bytes(limits.cap));
    }
    return decision;
  }
  decision.origin = origin;
  decision.speedup = round_to_digits(std::exp(mean(threshold_gains(curves, decision.values))), 3);
  // Collectives that were timed under the default threshold say nothing about another.
  if (decision.reason.empty() && origin == Origin::predicted && !dataset.measurements.empty() &&
      options.rules.trust != Trust::all) {
    decision.reason = "the collectives were measured under the default threshold";
  }
  decision.live = decision.reason.empty();
  return decision;
}

}  // namespace hatmpi
