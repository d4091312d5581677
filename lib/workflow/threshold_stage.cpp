#include "workflow/threshold_stage.hpp"

#include "decide/changes.hpp"
#include "decide/threshold_arms.hpp"
#include "measure/live.hpp"
#include "measure/protocol_sweep.hpp"
#include "search/race.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// A guess, for dry runs only.
constexpr int points_per_raced_job = 30;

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

// The default level's, unless there are rows to continue that were measured under another.
Thresholds threshold_to_measure_under(const Model& model, const Dataset& dataset,
                                      TuningOptions options) {
  if (const auto& rows = dataset.measurements; !rows.empty() && !rows.back().settings.empty()) {
    Strings parts = split(rows.back().settings, "/");
    std::erase_if(parts, [](const std::string& part) { return !has_text(part, ":"); });
    return Thresholds::from_label(join(parts, "/")).value_or(Thresholds{});
  }
  options.rules.trust = Trust::measured;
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

}  // namespace

void plan_threshold(DryRun& run, double seconds) {
  const Campaign& campaign = run.planned.campaign;
  if (!campaign.plan.threshold) return;
  CostEstimate& estimate = run.estimate;
  const double end = run.seconds_spent() + seconds;
  const Layout& layout = campaign.tuning.layout;
  const Plan& plan = campaign.plan;
  const auto jobs = jobs_of(layout);
  for (const Shape& job : jobs) {
    for (const Path path : paths_of(layout_of(job))) {
      const int points = static_cast<int>(protocol_sizes().size() * all_sends.size()) * 3;
      estimate.parts.push_back(
          {"threshold " + name_of(path),
           {2, path == Path::inter ? 2 : 1},
           protocol_sizes().back(),
           {points, points * live_seconds_for(plan.threshold_pace, typical_message_us)}});
    }
    ++estimate.launches;
  }
  if (jobs.empty() || plan.threshold_rounds == 0) return;
  const auto layouts = static_cast<int>(jobs.size());
  const double each =
      points_per_raced_job *
      live_seconds_for(plan.pace, typical_message_us * raced_ranks_per_node(layout));
  const int wanted = layouts * std::min(plan.threshold_rounds, policy::rounds_to_win) *
                     static_cast<int>(policy::shortlist_length + 1);
  const auto affordable = static_cast<int>(std::clamp(
      (end - run.seconds_spent()) / (each + run.seconds_per_launch()), 0.0, 1.0 * wanted));
  // Two launches under one value and two under the default are the least that shows anything.
  const bool fits = affordable >= std::min(4 * layouts, wanted);
  const int launches = fits ? affordable : wanted;
  (fits ? estimate.parts : run.waiting)
      .push_back({"threshold in real jobs",
                  jobs[0],
                  protocol_sizes().back(),
                  {launches * points_per_raced_job, launches * each},
                  static_cast<double>(launches)});
  if (fits) estimate.launches += launches;
}

void measure_threshold(LiveRun& run, Site site) {
  const Campaign& campaign = run.campaign;
  LaunchSettings before = run.settings->winners();
  std::erase_if(before, [](const auto& setting) { return is_for_collectives(setting.stage); });
  site.machine = machine_under(site.machine, before);
  const Environment variables = variables_of(before);
  run.has_finished_threshold = true;
  run.threshold_waits = false;
  try {
    if (!sweep_each_job(site, campaign, variables, *run.journal, run.launches) ||
        !site.machine.stack.ucx_outranked_by.empty())
      return;
    const auto arms = shortlisted(run.dataset(), campaign.tuning, campaign.plan, before);
    run.journal->record(arms);
    run.threshold_waits =
        !run_race({site, campaign.plan, *run.journal, variables}, arms, run.launches);
  } catch (const OutOfTime&) {
    run.has_finished_threshold = false;
    run.threshold_waits = true;
  }
}

void run_threshold(LiveRun& run, const Site& site) {
  const Dataset& dataset = run.dataset();
  const bool is_wanted = run.campaign.plan.threshold;
  // Only verification can tell whether what was measured after it holds under another threshold.
  if (is_wanted && dataset.measurements.empty() && !has_raced_collectives(dataset))
    measure_threshold(run, site);
  else
    run.threshold_waits = is_wanted && !jobs_in(dataset.protocols).empty();
  run.threshold = threshold_to_measure_under(run.model, dataset, run.campaign.tuning);
}

}  // namespace hatmpi
