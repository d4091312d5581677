#include "workflow/campaign.hpp"

#include "dataset/dataset_file.hpp"
#include "decide/changes.hpp"
#include "decide/threshold_arms.hpp"
#include "machine/site_defaults.hpp"
#include "measure/hcoll_switches.hpp"
#include "measure/live.hpp"
#include "measure/protocol_sweep.hpp"
#include "search/discards.hpp"
#include "search/race.hpp"
#include "support/log.hpp"
#include "workflow/budget.hpp"
#include "workflow/settings_stage.hpp"

namespace hatmpi {
namespace {

SearchOptions search_options(const Campaign& campaign, double deadline, Journal& journal) {
  return {.exhaustive = campaign.exhaustive,
          .assume_commutative = campaign.tuning.rules.assumes(Assumption::commutative),
          .deadline = deadline,
          .save = [&journal](const auto& rows) { journal.record(rows); },
          .larger_nodes = campaign.larger_nodes};
}

int row_count(const Dataset& dataset) {
  return static_cast<int>(dataset.measurements.size() + dataset.protocols.size() +
                          dataset.traffic.size());
}

// False when Open MPI does not use UCX.
bool sweep_each_job(const Site& site, const Campaign& campaign, const Environment& settings,
                    Journal& journal, int& launches) {
  Text pml = site.machine.stack.pml;
  for (const Shape& job : jobs_of(campaign.tuning.layout)) {
    with_retries([&] {
      ++launches;
      const Text used = sweep_protocols(site, job, campaign.plan.threshold_pace, settings,
                                        campaign.allow_tcp_fallback, journal);
      // A dataset that has every row already needs no launch.
      if (used)
        pml = used;
      else
        --launches;
    });
  }
  if (pml.value_or("ucx") == "ucx") return true;
  log_warning(
      fmt::format("Open MPI uses the {} pml, not UCX, so a threshold would do nothing here", *pml));
  return false;
}

// The fast level's shortlist, and the best value that the safe level may hold.
std::vector<RaceArm> shortlisted(const Dataset& dataset, const TuningOptions& options,
                                 const Plan& plan, const LaunchSettings& before) {
  const std::vector<Shape> jobs = jobs_of(options.layout);
  const ProtocolCurves curves = protocol_curves(dataset.protocols, jobs[0]);
  const ThresholdLimits limits = limits_of(dataset.machine, options.at(Level::fast), curves);
  const ThresholdLimits safe = limits_of(dataset.machine, options.at(Level::safe), curves);
  std::vector<Thresholds> shortlist = shortlist_thresholds(curves, limits);
  const auto is_safe = [&](const Thresholds& values) { return safe.allow(values); };
  if (const auto others = shortlist_thresholds(curves, safe);
      !others.empty() && is_safe(others[0]) &&
      std::none_of(shortlist.begin(), shortlist.end(), is_safe))
    shortlist.push_back(others[0]);
  std::vector<RaceArm> arms;
  for (const auto& values : shortlist) {
    if (limits.allow(values))
      arms.push_back(as_raced(threshold_arm(values, dataset.protocols, jobs, limits, before),
                              dataset, limits.weights.empty()));
  }
  fit_to_memory(arms, plan, dataset.machine);
  return arms;
}

void measure_threshold(const Site& site, const Campaign& campaign, const LaunchSettings& before,
                       Journal& journal, CampaignResult& result) {
  Site limited = site;
  if (!campaign.plan.collectives.empty())
    limited.deadline = site.now() + threshold_share_of_time * site.seconds_left();
  limited.machine = machine_under(site.machine, before);
  const Environment variables = variables_of(before);
  const double start = site.now();
  const int launches_before = result.launches;
  try {
    if (sweep_each_job(limited, campaign, variables, journal, result.launches) &&
        site.machine.stack.ucx_outranked_by.empty())
      run_race({limited, campaign.plan, journal, variables},
               shortlisted(journal.dataset(), campaign.tuning, campaign.plan, before),
               result.launches);
  } catch (const OutOfTime&) {
    result.complete = false;
  }
  if (result.launches > launches_before)
    log_info("the threshold stage took " + format_seconds(site.now() - start));
}

// Rows under different thresholds cannot be compared, so a dataset keeps to one.
void require_same_threshold(const Dataset& dataset, const std::string& label,
                            const fs::path& folder) {
  for (const auto& row : dataset.measurements) {
    if (row.settings.empty() || row.settings == label) continue;
    throw InputError(
        "{} was measured under the threshold and settings {}, and these options give {}; choose a "
        "new folder",
        folder.string(), row.settings, label);
  }
}

void require_candidates(const Journal& journal, const LiveMeasurer& measurer,
                        const fs::path& folder) {
  std::vector<Failure> discarded = measurer.discarded();
  append(discarded, journal.failures());
  const Discards discards = sum_up_discards(journal.dataset().measurements, discarded);
  if (!discards.leave_a_hole) return log_warnings(discards.sentences);
  throw RunError("{}, so there is nothing to choose from; what was measured is in {}",
                 join(discards.sentences, "; "), folder.string());
}

// The default level's. Another one, even a withdrawn one, stays in force only to continue rows that
// were measured under it.
Thresholds threshold_to_measure_under(const Model& model, const Dataset& dataset,
                                      TuningOptions options) {
  options.rules.trust = Trust::measured;
  const auto& rows = dataset.measurements;
  for (const Level level : {Level::safe, Level::fast}) {
    const Thresholds values = decide_thresholds(model, dataset, options.at(level)).in_force();
    if (!rows.empty() && rows.back().settings.ends_with(values.label())) return values;
  }
  Tuning tuning{{},
                dataset.machine,
                options.layout,
                options.rules,
                decide_thresholds(model, dataset, options)};
  for (const auto& withdrawal : dataset.withdrawals) {
    if (withdrawal.change.kind == ChangeKind::threshold) withdraw(tuning, withdrawal);
  }
  return tuning.thresholds.in_force();
}

bool has_raced_collectives(const Dataset& dataset) {
  return std::any_of(dataset.traffic.begin(), dataset.traffic.end(), [](const TrafficTiming& row) {
    const auto stage = from_name<Stage>(split(row.settings, "/").back());
    return stage && is_for_collectives(*stage);
  });
}

std::vector<Sweep> sweeps_under(const Machine& machine, const LaunchSettings& settings,
                                const Campaign& campaign) {
  const TuningOptions& tuning = campaign.tuning;
  Plan plan = campaign.plan;
  const bool is_open_ended =
      plan.settings && !tuning.names_calls() && plan.collectives == usual_collectives();
  // Without a switch for each collective, hcoll can only go after all the main ones have been
  // timed.
  if (is_open_ended && contains(machine.stack.coll, "hcoll") &&
      machine.stack.hcoll_switches.empty() && !(machine.gpu.count > 0))
    plan.collectives = main_collectives();
  std::vector<Sweep> sweeps = plan_sweeps(machine, tuning.layout, plan, tuning.focus);
  if (!is_open_ended) return sweeps;
  const bool is_simple =
      std::any_of(settings.begin(), settings.end(), [](const LaunchSetting& one) {
        return one.sets_any("OMPI_MCA_coll_han_use_simple_allreduce") ||
               one.label == "coll_han_use_allreduce_algorithm=simple";
      });
  const auto beneath = sweeps_beneath_han(machine, tuning.layout, plan, sweeps, is_simple);
  // Sweeps of one layout share a launch, and the densest comes first.
  const auto place = std::find_if(sweeps.begin(), sweeps.end(), [&](const Sweep& sweep) {
    return sweep.layout != tuning.layout.densest();
  });
  sweeps.insert(place, beneath.begin(), beneath.end());
  return sweeps;
}

void measure_collectives(const Site& site, const Model& model, const Campaign& campaign,
                         const std::vector<Sweep>& sweeps, LiveOptions live, Journal& journal,
                         const fs::path& folder, CampaignResult& result) {
  if (!campaign.exhaustive) live.pace.drop_percent = 200;
  LiveMeasurer measurer(site, live, journal);
  Posterior posterior(model, site.machine, journal.dataset().measurements);
  if (!sweeps.empty())
    log_info(fmt::format("measuring {} sweeps with the threshold at {}", sweeps.size(),
                         live.settings_label));
  SearchOptions options = search_options(campaign, site.deadline - closing_seconds, journal);
  options.now = [&site] { return site.now(); };
  try {
    result.complete = search(posterior, measurer, sweeps, options) && result.complete;
  } catch (const OutOfTime&) {
    result.complete = false;
  }
  require_candidates(journal, measurer, folder);
  result.launches += measurer.launches();
}

}  // namespace

void record_run(const Site& site, const std::vector<NodeFigure>& health, Journal& journal) {
  RunRecord run = journal.dataset().run;
  if (row_count(journal.dataset()) == 0) {
    run = {date_text(std::time(nullptr))};
    for (const auto& host : site.hosts) run.hosts.push_back(plain_name(host));
  }
  if (!health.empty()) run.health = health;
  journal.record(run);
}

CampaignResult run_live(const Site& site, const Model& model, const Campaign& campaign,
                        const fs::path& folder) {
  const Layout& layout = campaign.tuning.layout;
  if (plan_sweeps(site.machine, layout, campaign.plan, campaign.tuning.focus).empty() &&
      !campaign.plan.collectives.empty() && campaign.tuning.focus.empty()) {
    throw InputError(
        "there is nothing to measure: no size and rank count fits the layout, the sizes and the "
        "memory bound");
  }
  Site running = site;
  if (!fs::exists(folder / machine_file))
    running.machine.stack.hcoll_switches = working_hcoll_switches(site, layout);
  Journal journal(folder, running.machine);
  const Dataset& dataset = journal.dataset();
  const int rows_before = row_count(dataset);
  record_run(site, campaign.health, journal);
  CampaignResult result;
  SettingsStage settings(site, campaign, journal, result);
  settings.run({stages_before_threshold.begin(), stages_before_threshold.end()},
               settings_share_of_time);
  // More threshold rows could move the threshold from under what was measured after it.
  if (campaign.plan.threshold && dataset.measurements.empty() && !has_raced_collectives(dataset))
    measure_threshold(site, campaign, settings.winners(), journal, result);
  const Thresholds thresholds = threshold_to_measure_under(model, dataset, campaign.tuning);
  settings.run({stages_after_threshold.begin(), stages_after_threshold.end()},
               campaign.plan.collectives.empty() ? 1 : settings_share_of_time,
               thresholds.variables());

  LiveOptions live{layout.nodes, campaign.plan.pace, variables_of(settings.winners()),
                   label_of(settings.winners(), thresholds.label()), campaign.allow_tcp_fallback};
  add_variables(live.settings, thresholds.variables());
  require_same_threshold(dataset, live.settings_label, folder);
  running.machine = machine_under(site.machine, settings.winners());
  running.machine.stack.hcoll_switches = dataset.machine.stack.hcoll_switches;
  measure_collectives(running, model, campaign,
                      sweeps_under(running.machine, settings.winners(), campaign), live, journal,
                      folder, result);
  result.dataset = dataset;
  result.new_rows = row_count(dataset) - rows_before;
  result.failures = journal.failures();
  return result;
}

CampaignResult run_offline(Measurer& measurer, const Machine& machine,
                           const std::vector<Sweep>& sweeps, const Model& model,
                           const Campaign& campaign, const fs::path& folder, double deadline) {
  if (sweeps.empty())
    throw InputError("there is nothing to ask for: no point fits these collectives and sizes");
  Journal journal(folder, machine);
  const int rows_before = row_count(journal.dataset());
  Posterior posterior(model, machine, journal.dataset().measurements);
  SearchOptions options = search_options(campaign, deadline, journal);
  options.refines = false;
  const bool complete = search(posterior, measurer, sweeps, options);
  return {journal.dataset(), row_count(journal.dataset()) - rows_before, 0, complete, {}};
}

}  // namespace hatmpi
