#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

#include "decide/decide.hpp"
#include "decide/forward_selection.hpp"
#include "decide/levels.hpp"
#include "decide/threshold_arms.hpp"
#include "numerics/statistics.hpp"
#include "settings/ucx_defaults.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

// Only host buffers are measured.
bool spares_gpus(const Machine& machine, const TuningOptions& options) {
  return machine.gpu.count > 0 && !options.thresholds.on_gpu_nodes;
}

// Empty when the values may be set.
std::string reason_to_hold_back(const Model& model, const Machine& machine,
                                const TuningOptions& options, Origin origin) {
  if (std::string reason = reason_against_thresholds(machine, options); !reason.empty())
    return reason;
  if (origin == Origin::measured || options.rules.trust == Trust::all) return {};
  if (options.rules.trust == Trust::measured) return "it was not measured";
  if (origin == Origin::inferred) return {};
  return model.reason_to_distrust_thresholds(machine, paths_of(options.layout).back());
}

// The curves that the choice rests on, and in the decision where they come from.
ProtocolCurves curves_for(const Model& model, const Dataset& dataset, const Machine& machine,
                          const Layout& layout, const std::vector<Shape>& jobs,
                          ThresholdDecision& decision) {
  ProtocolCurves curves = jobs.empty() ? protocol_curves(dataset.protocols)
                                       : protocol_curves(dataset.protocols, jobs[0]);
  decision.origin = curves.empty() ? Origin::predicted : Origin::measured;
  for (const auto& entry : curves) decision.origin = std::max(decision.origin, entry.second.origin);
  if (curves.empty()) {
    // Shared memory is alike on every fabric, so the path that decides is the last one.
    const ThresholdModel& predictor = model.thresholds_for(machine, paths_of(layout).back());
    curves = predictor.predict(machine, paths_of(layout));
    decision.range = predictor.range;
  }
  const auto computed = default_nonblocking_threshold(machine, {layout.ranks(), layout.nodes});
  if (computed && layout.nodes > 1) {
    decision.defaults[{Path::inter, Send::nonblocking}] = *computed;
    for (auto& [key, curve] : curves) {
      if (decision.origin == Origin::predicted && key.first == Path::inter &&
          key.second != Send::blocking)
        curve.default_threshold = *computed;
    }
  }
  for (const auto& [key, curve] : curves) {
    if (key.second != Send::windowed) decision.defaults[key] = curve.default_threshold;
  }
  return curves;
}

std::string describe_layout(const Layout& layout) {
  return fmt::format("{} of {} ranks", quantity(layout.nodes, "node"),
                     fmt::join(layout.ranks_per_node, " and "));
}

std::string why_none_won(const Thresholds& best, const RaceResult& result) {
  if (result.outcome == RaceOutcome::fails)
    return fmt::format("jobs failed under {}", best.label());
  if (result.outcome == RaceOutcome::ties)
    return fmt::format(
        "no value clearly beats the default in real jobs; the best, {}, ran at {:.2f}x",
        best.label(), result.speedup);
  return fmt::format(
      "no value gains in real jobs without losing somewhere; under the best, {}, {} ran at {:.2f}x",
      best.label(), describe(result.worst), result.worst_speedup);
}

// Returns why no value is set, or nothing when one is.
std::string choose_by_races(const Dataset& dataset, const std::vector<Shape>& jobs,
                            const ThresholdLimits& limits, const LaunchSettings& before,
                            ThresholdDecision& decision) {
  std::set<std::string> labels;
  for (const auto& row : dataset.traffic) labels.insert(row.settings);
  Thresholds best;
  RaceResult best_result;
  for (const auto& label : labels) {
    const std::string prefix = label_of(before, "");
    const auto values = label.starts_with(prefix)
                            ? Thresholds::from_label(label.substr(prefix.size()))
                            : std::nullopt;
    if (!values || !limits.allow(*values)) continue;
    const RaceArm arm = threshold_arm(*values, dataset.protocols, jobs, limits, before);
    const RaceResult result =
        race_result(dataset.traffic, as_raced(arm, dataset, limits.weights.empty()));
    if (std::tie(result.outcome, result.speedup) >
        std::tie(best_result.outcome, best_result.speedup))
      std::tie(best, best_result) = std::tie(*values, result);
  }
  if (best_result.outcome == RaceOutcome::untried) {
    return decision.values.any() ? "two idle ranks gain from it, but it was not tried in real "
                                   "jobs; 'hatmpi tune' with a larger --budget would try it"
                                 : "";
  }
  const bool wins = best_result.outcome == RaceOutcome::wins;
  decision.values = wins ? best : Thresholds{};
  if (!wins) return why_none_won(best, best_result);
  decision.speedup = best_result.speedup;
  return {};
}

void choose_by_curves(const ThresholdModel* predictor, const ProtocolCurves& curves,
                      const ThresholdLimits& limits, ThresholdDecision& decision) {
  // A floor above the cap leaves no value that respects both.
  if (limits.floor > limits.cap) return;
  decision.values = predictor != nullptr ? choose_predicted_thresholds(*predictor, curves, limits)
                                         : choose_thresholds(curves, limits);
  if (!decision.values.any()) return;
  decision.speedup = predictor != nullptr && predictor->safest
                         ? predictor->safest->speedup
                         : std::exp(mean(threshold_gains(curves, decision.values)));
}

// An MPI_Isend that never switches goes in 8 KiB fragments at any size, each of which the receiver
// copies and may have to hold. It gets the threshold of MPI_Send.
void end_endless_eager(const Machine& machine, const TuningOptions& options,
                       const ThresholdLimits& limits, ThresholdDecision& decision) {
  const auto usual = decision.defaults.find({Path::inter, Send::nonblocking});
  if (usual == decision.defaults.end() || usual->second < max_message_bytes ||
      !limits.blocking_counts || decision.in_force().inter ||
      options.rules.trust == Trust::measured ||
      !reason_against_thresholds(machine, options).empty())
    return;
  Thresholds values = decision.in_force();
  values.inter = values.blocking.value_or(default_blocking_threshold(machine));
  if (options.rules.assumes(Assumption::no_buffering) && limits.allow(values)) {
    decision = {values, true, Origin::counted, 1, {}, decision.defaults, decision.range};
  } else if (!decision.live) {
    decision.reason += fmt::format(
        "; this UCX never switches MPI_Isend to rendezvous between such nodes, which {}",
        limits.only_blocking ? "the fast level mends only with --gpu-thresholds"
                             : "only the fast level may mend");
  }
}

}  // namespace

std::string reason_against_thresholds(const Machine& machine, const TuningOptions& options) {
  if (machine.stack.pml && machine.stack.pml != "ucx") {
    return fmt::format(
        "Open MPI uses the {} pml here, not UCX, so the threshold would do nothing{}",
        *machine.stack.pml,
        contains(machine.stack.components, "pml_ucx") && !options.settings.stack
            ? "; 'hatmpi tune --stack' tries UCX"
            : "");
  }
  if (!machine.stack.ucx_outranked_by.empty()) {
    return "the site sets MPI_UCX_RNDV_THRESH or MPI_UCX_RNDV_SEND_NBR_THRESH, which outrank a "
           "bundle's threshold";
  }
  if (spares_gpus(machine, options) && ucx_engine_of(machine) != "v2") {
    return "the nodes have GPUs, and before UCX 1.16 every threshold applies to their buffers too; "
           "--gpu-thresholds sets it anyway";
  }
  return {};
}

ThresholdLimits limits_of(const Machine& machine, const TuningOptions& options,
                          const ProtocolCurves& curves) {
  ThresholdLimits limits = limits_of(machine, options.layout.densest());
  limits.floor = options.thresholds.floor;
  limits.cap = options.thresholds.cap.value_or(limits.cap);
  limits.weights = options.thresholds.weights;
  limits.only_blocking = spares_gpus(machine, options) && ucx_engine_of(machine) == "v2";
  limits.split = limits.split && options.rules.assumes(Assumption::own_stack);
  if (options.rules.assumes(Assumption::no_buffering)) return limits;
  limits.floor = std::max(limits.floor, buffered_below(machine));
  for (const auto& entry : curves)
    limits.floor = std::max(limits.floor, entry.second.default_threshold);
  return limits;
}

ThresholdDecision decide_thresholds(const Model& model, const Dataset& dataset,
                                    const TuningOptions& options) {
  const LaunchSettings before = options.settings.enabled
                                    ? selection_before_threshold(dataset, options).winners()
                                    : LaunchSettings{};
  const Machine machine =
      machine_under(dataset.machine, within(before, dataset.machine, options.rules.assumed()));
  ThresholdDecision decision;
  if (!options.thresholds.enabled) {
    decision.reason = "--no-threshold was given";
    return decision;
  }
  const std::vector<Shape> jobs = jobs_that_speak_for(options.layout, jobs_in(dataset.protocols));
  const ProtocolCurves curves = curves_for(model, dataset, machine, options.layout, jobs, decision);
  const Origin origin = std::exchange(decision.origin, Origin::site_default);
  const ThresholdLimits limits = limits_of(machine, options, curves);
  choose_by_curves(origin == Origin::predicted
                       ? &model.thresholds_for(machine, paths_of(options.layout).back())
                       : nullptr,
                   curves, limits, decision);

  std::string doubt;
  if (!jobs.empty()) {
    doubt = choose_by_races(dataset, jobs, limits, before, decision);
  } else if (const auto measured = layout_of(dataset.protocols)) {
    doubt = fmt::format("it was measured on {}, and UCX behaves differently on {}",
                        describe_layout(*measured), describe_layout(options.layout));
  } else if (origin != Origin::measured && !dataset.measurements.empty() && decision.values.any()) {
    // Collectives that were timed under the default threshold say nothing about another.
    doubt = "the collectives were measured under the default threshold";
  }
  decision.reason = reason_to_hold_back(model, machine, options, origin);
  if (decision.reason.empty() && (options.rules.trust != Trust::all || !decision.values.any()))
    decision.reason = doubt;
  decision.speedup = decision.values.any() ? round_to_digits(decision.speedup, 3) : 1;
  if (decision.values.any()) {
    decision.origin = origin;
    decision.live = decision.reason.empty();
  } else if (decision.reason.empty() && limits.floor > limits.cap && !curves.empty()) {
    decision.reason = fmt::format("this level allows no value below {}, and none above {}",
                                  format_bytes(limits.floor), format_bytes(limits.cap));
  } else if (decision.reason.empty()) {
    decision.reason = curves.empty()
                          ? "it was not measured, and the model has no threshold data"
                          : fmt::format("no value from {} to {} beats the default",
                                        format_bytes(limits.floor), format_bytes(limits.cap));
  }
  // A race has shown more than a count can.
  if (jobs.empty()) end_endless_eager(machine, options, limits, decision);
  return decision;
}

}  // namespace hatmpi
