#include "decide/decide.hpp"

#include <set>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "decide/forward_selection.hpp"
#include "decide/levels.hpp"
#include "machine/site_defaults.hpp"
#include "policy/policy.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

std::vector<Collective> collectives_to_decide(const TimeTable& table,
                                              const TuningOptions& options) {
  if (options.names_calls()) return options.collectives;
  std::set<Collective> measured;
  for (const auto& entry : table) measured.insert(entry.first.collective);
  if (!measured.empty()) return {measured.begin(), measured.end()};
  std::vector<Collective> all = main_collectives();
  // Those that take no rules are mentioned only to someone who asks for them.
  std::erase_if(all, [](Collective collective) { return !takes_rules(collective); });
  return all;
}

// False too when the collective was not measured, or not at every size without hcoll.
bool loses_nothing_without_hcoll(const TimeTable& table, const Tuning& tuning,
                                 Collective collective) {
  const auto cells = cells_of(table, collective);
  return cells.begin() != cells.end() &&
         std::all_of(cells.begin(), cells.end(), [&](const auto& entry) {
           const auto& [cell, times] = entry;
           const auto with_hcoll = times.find({});
           const Choice choice =
               tuning.decision_for(collective, cell.shape.ranks, cell.bytes).choice;
           const auto without = times.find(
               choice.is_default() ? choice_without_hcoll(tuning.machine, cell) : choice);
           return with_hcoll != times.end() && without != times.end() &&
                  without->second.origin == Origin::measured &&
                  without->second.time_us <=
                      policy::tolerated_slowdown_without_hcoll * with_hcoll->second.time_us;
         });
}

// A collective's own switch touches less than turning hcoll off, so it comes first.
void decide_about_hcoll(const TimeTable& table, const Dataset& dataset, Tuning& tuning) {
  if (!may_displace_hcoll(tuning.machine)) return;
  std::vector<Collective> safe = tunable_collectives();
  std::erase_if(safe, [&](Collective collective) {
    return !loses_nothing_without_hcoll(table, tuning, collective);
  });
  const Strings switches = can_rely_on_forwarding(tuning.machine, tuning.rules.assumed())
                               ? tuning.machine.stack.hcoll_switches
                               : Strings{};
  for (const auto collective : safe) {
    if (tuning.changes(collective) && contains(switches, name_of(collective)))
      tuning.hcoll.insert({ChangeKind::hcoll_switch, collective});
  }
  const std::vector<Collective> main = main_collectives();
  if (switches.empty() && tuning.changes_any_rule() &&
      std::all_of(main.begin(), main.end(), [&](Collective one) { return contains(safe, one); }))
    tuning.hcoll.insert({ChangeKind::hcoll});
  for (const auto& withdrawal : dataset.withdrawals) withdraw(tuning, withdrawal);
}

void decide_settings(const Dataset& dataset, const TuningOptions& options, Tuning& tuning) {
  if (!options.settings.enabled) return;
  ForwardSelection selection = selection_before_threshold(dataset, options);
  for (const Stage stage : stages_after_threshold) selection.select(stage);
  selection.select_late();
  LaunchSettings wanted = within(selection.winners(), dataset.machine, options.rules.assumed());
  const Machine running = machine_under(dataset.machine, wanted);
  std::erase_if(wanted, [&](const LaunchSetting& setting) {
    const Text fault = fault_of(setting, running);
    if (fault) tuning.notes.push_back(describe(setting) + " won its race, but " + *fault);
    return fault || !is_wanted(setting, dataset.machine, options);
  });
  tuning.set_settings(wanted);
  for (const auto& label : selection.unusable_winners()) {
    tuning.notes.push_back(
        fmt::format("{} gained in its race, but is not set, because some of its timings are "
                    "missing or hatmpi does not offer it for these jobs",
                    label));
  }
  tuning.settings_left = selection.losers();
  const auto raced = layout_of(dataset.traffic);
  if (!wanted.empty() && raced->nodes < options.layout.nodes) {
    tuning.notes.push_back(fmt::format(
        "the launch-time settings were chosen on {}, and can act differently on {}; verify "
        "this bundle there",
        quantity(raced->nodes, "node"), options.layout.nodes));
  }
}

// Unless calls are named, the collectives that were not measured still lose their cliffs.
void remove_other_cliffs(Posterior& posterior, TuningOptions options, Tuning& tuning) {
  if (options.names_calls()) return;
  options.rules.only_counts = true;
  for (const auto collective : main_collectives()) {
    if (tuning.collectives.contains(collective)) continue;
    tuning.collectives[collective] =
        decide_collective(posterior, collective, options, tuning.notes);
    if (!tuning.changes(collective)) tuning.collectives.erase(collective);
  }
}

void note_track_record(Posterior& posterior, Tuning& tuning) {
  if (tuning.rules.trust == Trust::measured) return;
  Strings shares;
  Strings foreseen;
  for (const auto& entry : tuning.collectives) {
    const std::string name = name_of(entry.first);
    for (const bool between_nodes : {false, true}) {
      const Agreement& agreement = posterior.agreement({entry.first, between_nodes});
      if (!agreement.is_known()) continue;
      shares.push_back(fmt::format("{:.0f}% for {} {}", 100 * agreement.share(), name,
                                   between_nodes ? "between nodes" : "in a node"));
    }
    if (const Foresight& seen = posterior.foresight(entry.first); seen.claims) {
      foreseen.push_back(
          fmt::format("of what {} nodes predicted for {} on {} nodes, {:.0f}% came true, which {} "
                      "for larger jobs",
                      seen.from_nodes, name, seen.job.nodes, 100 * seen.claims->share,
                      seen.has_held()     ? "earns rules"
                      : seen.has_failed() ? "rules out predictions"
                                          : "with its errors earns no further rules"));
    }
  }
  if (!shares.empty()) {
    tuning.notes.push_back(fmt::format(
        "the model's predictions are scaled by how much of them came true in this machine's "
        "measurements: {}",
        join(shares, ", ")));
  }
  append(tuning.notes, foreseen);
}

void note_threshold_mismatch(const Dataset& dataset, Tuning& tuning) {
  const std::string now = label_of(tuning.settings(), tuning.thresholds.in_force().label());
  for (const auto& row : dataset.measurements) {
    if (row.settings.empty() || row.settings == now) continue;
    tuning.notes.push_back(fmt::format(
        "collectives were measured under the threshold and settings {}, not this bundle's ({})",
        row.settings, now));
    return;
  }
}

void note_threshold_layout(const Dataset& dataset, Tuning& tuning) {
  if (tuning.thresholds.live && tuning.thresholds.origin == Origin::inferred) {
    tuning.notes.emplace_back(
        "the threshold is inferred from the latency of two idle ranks; verify this bundle");
  }
  if (!tuning.thresholds.live || tuning.thresholds.origin != Origin::measured) return;
  const auto measured = layout_of(dataset.protocols);
  if (!measured) {
    tuning.notes.emplace_back(
        "the threshold rests on two idle ranks, and its rows do not say for which layout; verify "
        "this bundle");
  } else if (measured->nodes < tuning.layout.nodes) {
    tuning.notes.push_back(
        fmt::format("the threshold was chosen on {}, and UCX's default and transport can "
                    "differ on {}; verify this bundle there",
                    quantity(measured->nodes, "node"), tuning.layout.nodes));
  }
}

}  // namespace

bool is_wanted(const LaunchSetting& setting, const Machine& machine, const TuningOptions& options) {
  if (setting.sets_any("UCX_RNDV_THRESH") || setting.sets_any("UCX_RNDV_SEND_NBR_THRESH")) {
    if (!options.thresholds.enabled) return false;
  }
  // Only host buffers are measured.
  if (!is_for_collectives(setting.stage))
    return !(machine.gpu.count > 0) || options.thresholds.on_gpu_nodes;
  const auto& traffic = setting.effect.traffic;
  if (setting.serves_rules() && !can_steer_ucc(machine, collective_of(traffic.at(0)).value()))
    return false;
  return !options.names_calls() || std::any_of(traffic.begin(), traffic.end(), [&](Traffic kind) {
    return is_nonblocking_collective(kind)
               ? contains(options.settings.nonblocking, kind)
               : contains(options.collectives, collective_of(kind).value());
  });
}

Tuning decide(const Model& model, const Dataset& dataset, TuningOptions options) {
  Tuning tuning{{},
                dataset.machine,
                options.layout,
                options.rules,
                decide_thresholds(model, dataset, options)};
  tuning.notes = options.notes;
  tuning.calls = options.calls;
  decide_settings(dataset, options, tuning);
  if (options.rules_for) options.layout.ranks_per_node = {*options.rules_for};
  tuning.layout = options.layout;
  const Machine measured_on = tuning.running();
  Posterior posterior(model, measured_on, dataset.measurements);
  for (const auto collective : collectives_to_decide(posterior.table(), options)) {
    tuning.collectives[collective] =
        decide_collective(posterior, collective, options, tuning.notes);
    if (can_only_be_forced(measured_on, collective, options.rules) && tuning.changes(collective))
      tuning.forced.insert(collective);
  }
  remove_other_cliffs(posterior, options, tuning);
  note_track_record(posterior, tuning);
  for (const auto& withdrawal : dataset.withdrawals) withdraw(tuning, withdrawal);
  decide_about_hcoll(posterior.table(), dataset, tuning);
  if (dataset.machine.gpu.count > 0 && tuning.changes_any_rule()) {
    tuning.notes.emplace_back(
        "the nodes have GPUs, and tuned's rules were measured or predicted on host buffers only; "
        "device buffers stay with UCC or hcoll where those serve them, and otherwise follow the "
        "rules");
  }
  note_threshold_mismatch(dataset, tuning);
  note_threshold_layout(dataset, tuning);
  drop_settings_without_rules(tuning);
  return tuning;
}

}  // namespace hatmpi
