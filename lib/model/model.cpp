#include "model/model.hpp"

#include <fmt/format.h>

#include "dataset/dataset_file.hpp"
#include "machine/findings.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {
namespace {

template <typename Part>
const Part& own_or_borrowed(const std::map<FabricKind, Part>& parts, FabricKind kind,
                            const Part& untrained) {
  if (parts.empty()) return untrained;
  return parts.contains(kind) ? parts.at(kind) : parts.begin()->second;
}

TrainingRecord record_of(const Dataset& dataset) {
  std::string content;
  for (const auto& file : dataset_files(dataset)) content += file.second;
  const auto simulated =
      std::count_if(dataset.measurements.begin(), dataset.measurements.end(),
                    [](const Measurement& row) { return row.origin == Origin::simulated; });
  return {dataset.machine.name, dataset.machine.site,
          std::ssize(dataset.measurements) + std::ssize(dataset.protocols), simulated,
          sha256(content)};
}

}  // namespace

const CollectiveModel& Model::collectives_for(const Machine& machine) const {
  static const CollectiveModel textbook{{Learner{}}};
  return own_or_borrowed(collectives, fabric_of(machine), textbook);
}

const ThresholdModel& Model::thresholds_for(const Machine& machine, Path path) const {
  for (const FabricKind kind : {fabric_of(machine), threshold_family_of(machine)}) {
    if (thresholds.contains(kind) && thresholds.at(kind).has_seen(path)) return thresholds.at(kind);
  }
  for (const auto& entry : thresholds) {
    if (entry.second.has_seen(path)) return entry.second;
  }
  static const ThresholdModel none;
  return none;
}

bool Model::can_predict(const Machine& machine, const Cell& cell) {
  return has_cost(cell.collective, tuned_default(machine, cell));
}

Reason Model::reason_to_distrust(const Machine& machine, const Cell& cell) const {
  if (!can_predict(machine, cell)) return Reason::not_measured;
  if (!machine.fabric.kind || !collectives.contains(*machine.fabric.kind) ||
      has_severe_finding(machine))
    return Reason::unfamiliar_fabric;
  return collectives.at(*machine.fabric.kind).reason_to_distrust(machine, cell);
}

std::string Model::reason_to_distrust_thresholds(const Machine& machine, Path path) const {
  if (has_severe_finding(machine)) return "extrapolated: the machine is misconfigured";
  const ThresholdModel& used = thresholds_for(machine, path);
  const auto is_of = [&](FabricKind kind) {
    return thresholds.contains(kind) && &thresholds.at(kind) == &used;
  };
  if (!machine.fabric.kind || !(is_of(fabric_of(machine)) || is_of(threshold_family_of(machine))) ||
      !used.knows_engine_of(machine)) {
    return fmt::format(
        "extrapolated: the model has no threshold measurements from {} with this UCX protocol "
        "engine",
        machine.fabric.kind ? name_of(*machine.fabric.kind) : "this fabric");
  }
  return used.carries_over || used.knows_nodes_of(machine)
             ? ""
             : "predicted thresholds have not proved safe on sites that the model had not seen";
}

Model Model::fitted_to(const Dataset& dataset) const {
  Model fitted = *this;
  for (auto& [kind, part] : fitted.collectives) {
    if (&collectives.at(kind) == &collectives_for(dataset.machine))
      part = fit_to_site(part, dataset);
  }
  return fitted;
}

bool can_teach(const Dataset& dataset) {
  return !protocol_curves(dataset.protocols).empty() || !examples_from({&dataset}).empty();
}

Model train_model(const std::vector<const Dataset*>& datasets, const Model& base, int seed) {
  // In an order of their own, so that the order of the arguments changes nothing.
  std::map<std::pair<std::string, std::string>, std::pair<const Dataset*, TrainingRecord>> ordered;
  for (const auto* dataset : datasets) {
    const TrainingRecord record = record_of(*dataset);
    ordered[{record.name, record.sha256}] = {dataset, record};
  }
  Model model = base;
  model.seed = seed;
  std::map<FabricKind, std::vector<const Dataset*>> by_fabric;
  std::map<FabricKind, std::vector<const Dataset*>> by_family;
  for (const auto& entry : ordered) {
    const auto& [dataset, record] = entry.second;
    by_fabric[fabric_of(dataset->machine)].push_back(dataset);
    by_family[threshold_family_of(dataset->machine)].push_back(dataset);
    model.trained_on.push_back(record);
  }
  for (const auto& [kind, group] : by_fabric) {
    // Borrowed predictors are a starting point, but their experience is not this fabric's.
    CollectiveModel collectives = own_or_borrowed(base.collectives, kind, {});
    if (!base.collectives.contains(kind)) collectives = {collectives.learners};
    collectives = train_collective_model(collectives, group, seed);
    if (!collectives.experience.empty()) model.collectives[kind] = collectives;
  }
  for (const auto& [kind, group] : by_family) {
    const ThresholdModel thresholds = train_threshold_model(
        base.thresholds.contains(kind) ? base.thresholds.at(kind) : ThresholdModel{}, group, seed);
    if (!thresholds.empty()) model.thresholds[kind] = thresholds;
  }
  return model;
}

}  // namespace hatmpi
