#include "workflow/settings_stage.hpp"

#include <cmath>

#include "measure/live.hpp"
#include "search/race.hpp"
#include "support/log.hpp"
#include "verify/conformance.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

bool is_of_race(const TrafficTiming& row, const Race& race) {
  return row.settings == race.baseline || row.settings.starts_with(race.baseline + "/");
}

// The race's arms that the campaign asks for.
std::vector<RaceArm> arms_to_race(const Race& race, const Machine& machine,
                                  const Campaign& campaign) {
  TuningOptions options = campaign.tuning;
  // A plan's own list of collectives names the calls too, even when it is empty.
  if (!options.names_calls() && campaign.plan.collectives != usual_collectives()) {
    options.collectives = campaign.plan.collectives;
    options.for_application = true;
  }
  std::vector<RaceArm> arms = race.arms;
  std::erase_if(arms, [&](const RaceArm& arm) {
    const LaunchSetting& setting = *arm.setting;
    if (setting.serves_rules() &&
        !contains(campaign.plan.collectives, collective_of(setting.effect.traffic.at(0)).value()))
      return true;
    return !campaign.plan.settings || !is_wanted(setting, machine, options) ||
           (replaces_transport(setting.stage) && !campaign.tuning.settings.stack);
  });
  // What the site has set is the likeliest to be wrong, and the last go when time is short.
  std::stable_partition(arms.begin(), arms.end(), [&](const RaceArm& arm) {
    return std::any_of(arm.variables.begin(), arm.variables.end(), [&](const auto& entry) {
      return machine.site_settings.contains(entry.first);
    });
  });
  return arms;
}

// More rows could change a winner from under what has been measured with it in force.
bool is_open(const Race& race, const Dataset& dataset) {
  const bool has_later_rows = !dataset.measurements.empty() ||
                              (!is_for_collectives(race.stage) && !dataset.protocols.empty());
  if (has_later_rows && !race.is_late) return false;
  const auto& rows = dataset.traffic;
  return std::none_of(rows.begin(), rows.end(),
                      [&](const auto& row) { return is_of_race(row, race); }) ||
         is_of_race(rows.back(), race);
}

bool has_time_for(const Race& race, const Site& site, const Layout& layout) {
  if (replaces_transport(race.stage) || std::isinf(site.deadline)) return true;
  if (site.seconds_left() > 0 && !site.cluster->seconds_per_launch)
    with_retries([&] { launch(site, site.job(layout.nodes, layout.densest()), {}); });
  return has_time_for_settings(site.seconds_left(), site.seconds_per_launch(), layout,
                               race.is_late);
}

bool breaks_a_call(LiveRun& run, const RaceArm& arm, const Environment& variables) {
  const Layout& layout = run.campaign.tuning.layout;
  Arm changed{describe(*arm.setting), false, variables};
  add_variables(changed.variables, arm.variables);
  ComparedJobs jobs(run.site, layout, {default_label, true, variables}, changed);
  Conformance conformance(jobs, run.campaign.tuning.rules.granted);
  Text broken;
  for (const auto& calls : legal_calls_for(*arm.setting, layout)) {
    if (!broken) broken = conformance.broken_call(calls, 0.01);
  }
  run.launches += jobs.launches();
  if (broken)
    log_warning(
        fmt::format("{} is left out, because it breaks a legal call: {}", changed.label, *broken));
  return broken.has_value();
}

void race_for_legal_winners(LiveRun& run, const Race& race, const std::vector<RaceArm>& arms,
                            const Site& site) {
  Environment variables = variables_of(race.before);
  add_variables(variables, run.threshold.variables());
  add_variables(variables, stage_variables(race.stage));
  Journal& journal = *run.journal;
  std::set<std::string> checked;
  for (bool has_broken = true; has_broken;) {
    run_race({site, run.campaign.plan, journal, variables, run.campaign.allow_tcp_fallback}, arms,
             run.launches);
    has_broken = false;
    for (const auto& winner : winners_of(race, journal.dataset().traffic)) {
      if (!checked.insert(winner.label).second || !breaks_a_call(run, winner, variables)) continue;
      journal.record(
          std::vector<TrafficTiming>{{winner.points[0], winner.label, journal.next_launch()}});
      has_broken = true;
    }
  }
}

void hold(LiveRun& run, Race& race, const Site& site) {
  fit_to_memory(race.arms, run.campaign.plan, site.machine);
  const std::vector<RaceArm> arms = arms_to_race(race, site.machine, run.campaign);
  try {
    if (!arms.empty() && is_open(race, run.dataset())) {
      run.journal->record(arms);
      if (has_time_for(race, site, run.campaign.tuning.layout))
        race_for_legal_winners(run, race, arms, site);
    }
  } catch (const OutOfTime&) {
    log_debug("the time for launch-time settings ran out");
  }
  for (const auto& arm : arms) {
    const RaceResult result = race_result(run.dataset().traffic, arm);
    run.untried.erase(arm.setting->label);
    if (result.outcome == RaceOutcome::untried && !result.settled)
      run.untried[arm.setting->label] = arm.setting->name();
  }
}

CostEstimate::Part cost_of(const Race& race, const std::vector<RaceArm>& arms,
                           const Campaign& campaign) {
  const Layout& layout = campaign.tuning.layout;
  const int rounds = std::min(campaign.plan.threshold_rounds, policy::rounds_to_win);
  std::set<TrafficPoint> baseline;
  size_t points = 0;
  for (const auto& arm : arms) {
    baseline.insert(arm.points.begin(), arm.points.end());
    points += arm.points.size();
  }
  const int timed = rounds * static_cast<int>(points + baseline.size());
  return {name_of(race.stage) + " settings",
          jobs_of(layout)[0],
          baseline.rbegin()->bytes,
          {timed, timed * live_seconds_for(campaign.plan.pace,
                                           typical_message_us * raced_ranks_per_node(layout))},
          rounds * static_cast<double>((in_shared_jobs(arms).size() + 1) * jobs_of(layout).size())};
}

CostEstimate::Part scaled(CostEstimate::Part part, double share) {
  part.cost = {static_cast<int>(share * part.cost.points), share * part.cost.seconds};
  part.launches *= share;
  return part;
}

// Adds as much of the part as fits, and returns the rest.
std::optional<CostEstimate::Part> take(DryRun& run, const CostEstimate::Part& part,
                                       double seconds) {
  const double share = std::clamp(
      seconds / (part.cost.seconds + part.launches * run.seconds_per_launch() + 1e-9), 0.0, 1.0);
  if (share > 0) run.estimate.parts.push_back(scaled(part, share));
  run.estimate.launches += static_cast<size_t>(share * part.launches);
  return share < 1 ? std::optional(scaled(part, 1 - share)) : std::nullopt;
}

void leave_out(DryRun& run, CostEstimate::Part part) {
  part.bytes = 0;
  run.estimate.left_out.push_back(part);
}

}  // namespace

// As if nothing won, so that each stage has one race.
void plan_settings(DryRun& run, std::span<const Stage> stages, double seconds) {
  const Campaign& campaign = run.planned.campaign;
  const Layout& layout = campaign.tuning.layout;
  const double end = run.seconds_spent() + seconds;
  const Dataset empty{run.planned.machine};
  ForwardSelection selection(empty, campaign.tuning, jobs_of(layout));
  for (const Stage stage : stages) {
    selection.select(stage, [&](Race& race) {
      fit_to_memory(race.arms, campaign.plan, empty.machine);
      const auto arms = arms_to_race(race, empty.machine, campaign);
      if (arms.empty()) return;
      const double left = end - run.seconds_spent();
      const bool runs = replaces_transport(stage) ||
                        has_time_for_settings(left, run.seconds_per_launch(), layout, false);
      const auto rest = take(run, cost_of(race, arms, campaign), runs ? left : 0);
      const auto can_wait = [](const RaceArm& arm) { return can_come_late(*arm.setting); };
      if (rest && std::any_of(arms.begin(), arms.end(), can_wait))
        run.waiting.push_back(*rest);
      else if (rest)
        leave_out(run, *rest);
    });
  }
}

void run_settings(LiveRun& run, std::span<const Stage> stages, const Site& site) {
  for (const Stage stage : stages)
    run.settings->select(stage, [&](Race& race) { hold(run, race, site); });
}

void plan_late_settings(DryRun& run, double seconds) {
  const double end = run.seconds_spent() + seconds;
  for (const auto& part : run.waiting) {
    const double left = end - run.seconds_spent();
    const bool runs = has_time_for_settings(left, run.seconds_per_launch(),
                                            run.planned.campaign.tuning.layout, true);
    if (const auto rest = take(run, part, runs ? left : 0)) leave_out(run, *rest);
  }
}

void run_late_settings(LiveRun& run, const Site& site) {
  ForwardSelection late = *run.settings;
  late.select_late([&](Race& race) { hold(run, race, site); });
  run.late_winners = label_of(late.winners());
}

}  // namespace hatmpi
