#include "model/model.hpp"

#include "dataset/dataset_file.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"

namespace hatmpi {
namespace {

// Training data that does not say is taken for what hatmpi is built for.
FabricKind fabric_of(const Machine& machine) {
  return machine.fabric.kind.value_or(FabricKind::infiniband);
}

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

const ThresholdModel& Model::thresholds_for(const Machine& machine) const {
  static const ThresholdModel none;
  return own_or_borrowed(thresholds, fabric_of(machine), none);
}

bool Model::can_predict(const Machine& machine, const Cell& cell) {
  return has_cost(cell.collective, tuned_default(machine, cell));
}

Reason Model::reason_to_distrust(const Machine& machine, const Cell& cell) const {
  if (!can_predict(machine, cell)) return Reason::not_measured;
  if (!machine.fabric.kind || !collectives.contains(*machine.fabric.kind))
    return Reason::unfamiliar_fabric;
  return collectives.at(*machine.fabric.kind).reason_to_distrust(machine, cell);
}

bool Model::knows_thresholds_of(const Machine& machine, const std::vector<Path>& paths) const {
  return machine.fabric.kind && thresholds.contains(*machine.fabric.kind) &&
         thresholds.at(*machine.fabric.kind).has_seen(machine, paths);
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
  for (const auto& entry : ordered) {
    const auto& [dataset, record] = entry.second;
    by_fabric[fabric_of(dataset->machine)].push_back(dataset);
    model.trained_on.push_back(record);
  }
  for (const auto& [kind, group] : by_fabric) {
    // Borrowed predictors are a starting point, but their coverage is not this fabric's.
    CollectiveModel collectives = own_or_borrowed(base.collectives, kind, {});
    if (!base.collectives.contains(kind)) collectives = {collectives.learners};
    collectives = train_collective_model(collectives, group, seed);
    if (!collectives.coverage.empty()) model.collectives[kind] = collectives;

    ThresholdModel thresholds = own_or_borrowed(base.thresholds, kind, {});
    if (!base.thresholds.contains(kind))
      thresholds = {thresholds.eager, thresholds.ratio, thresholds.default_threshold};
    thresholds = train_threshold_model(thresholds, group, seed);
    if (!thresholds.paths.empty()) model.thresholds[kind] = thresholds;
  }
  return model;
}

}  // namespace hatmpi
