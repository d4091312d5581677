#include "decide/decide.hpp"

#include <set>

#include "decide/changes.hpp"
#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::vector<Collective> collectives_to_decide(const TimeTable& table,
                                              const TuningOptions& options) {
  if (!options.collectives.empty() || options.for_application) return options.collectives;
  std::set<Collective> measured;
  for (const auto& entry : table) measured.insert(entry.first.collective);
  if (!measured.empty()) return {measured.begin(), measured.end()};
  std::vector<Collective> all = tunable_collectives();
  // Those that take no rules are mentioned only to someone who asks for them.
  std::erase_if(
      all, [](Collective collective) { return facts_of(collective).keyed_by_ignored_arguments; });
  return all;
}

bool loses_nothing_without_hcoll(const Posterior& posterior, const Tuning& tuning) {
  std::set<Collective> compared;
  bool gains = false;
  for (const auto& [cell, times] : posterior.table()) {
    const auto with_hcoll = times.find({});
    const Decision decision = tuning.decision_for(cell.collective, cell.shape.ranks, cell.bytes);
    const auto without = times.find(
        decision.choice.is_default() ? tuned_default(tuning.machine, cell) : decision.choice);
    if (with_hcoll == times.end() || without == times.end() ||
        without->second.origin != Origin::measured)
      return false;
    if (without->second.time_us >
        policy::tolerated_slowdown_without_hcoll * with_hcoll->second.time_us)
      return false;
    compared.insert(cell.collective);
    gains = gains || !decision.choice.is_default();
  }
  return gains && compared.size() == tunable_collectives().size();
}

void note_threshold_mismatch(const Dataset& dataset, Tuning& tuning) {
  const std::string now = tuning.thresholds.in_force().label();
  for (const auto& row : dataset.measurements) {
    if (row.threshold.empty() || row.threshold == now) continue;
    tuning.notes.push_back(
        fmt::format("collectives were measured under the threshold {}, not this bundle's ({})",
                    row.threshold, now));
    return;
  }
}

void note_threshold_layout(const Dataset& dataset, Tuning& tuning) {
  if (!tuning.thresholds.live || tuning.thresholds.origin != Origin::measured) return;
  const auto measured = layout_of(dataset.protocols);
  if (!measured) {
    tuning.notes.emplace_back(
        "the threshold rests on two idle ranks, and its rows do not say for which layout; verify "
        "this bundle");
  } else if (measured->nodes < tuning.layout.nodes) {
    tuning.notes.push_back(
        fmt::format("the threshold was chosen on {} node(s), and UCX's default and transport can "
                    "differ on {}; verify this bundle there",
                    measured->nodes, tuning.layout.nodes));
  }
}

}  // namespace

Tuning decide(const Model& model, const Dataset& dataset, const TuningOptions& options) {
  Tuning tuning{{},
                dataset.machine,
                options.layout,
                options.rules,
                decide_thresholds(model, dataset, options)};
  tuning.notes = options.notes;
  Posterior posterior(model, dataset.machine, dataset.measurements);
  for (const auto collective : collectives_to_decide(posterior.table(), options)) {
    tuning.collectives[collective] =
        decide_collective(posterior, collective, options, tuning.notes);
  }
  for (const auto& withdrawal : dataset.withdrawals) withdraw(tuning, withdrawal);
  // hcoll would lose the device buffers too.
  const bool has_gpus = dataset.machine.gpu.count > 0;
  tuning.replaces_hcoll = contains(coll_components(dataset.machine), "hcoll") && !has_gpus &&
                          withdrawal_of(dataset.withdrawals, Setting::hcoll) == nullptr &&
                          loses_nothing_without_hcoll(posterior, tuning);
  if (has_gpus && tuning.changes_any_rule()) {
    tuning.notes.emplace_back(
        "the nodes have GPUs, and tuned's rules were measured or predicted on host buffers only; "
        "device buffers stay with UCC or hcoll where those serve them, and otherwise follow the "
        "rules");
  }
  note_threshold_mismatch(dataset, tuning);
  note_threshold_layout(dataset, tuning);
  return tuning;
}

}  // namespace hatmpi
