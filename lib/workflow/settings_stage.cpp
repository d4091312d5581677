#include "workflow/settings_stage.hpp"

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

}  // namespace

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

SettingsStage::SettingsStage(const Site& site, const Campaign& campaign, Journal& journal,
                             CampaignResult& result)
    : site_(site),
      campaign_(campaign),
      journal_(journal),
      result_(result),
      selection_(journal.dataset(), campaign.tuning.layout,
                 campaign.tuning.settings.enabled ? jobs_of(campaign.tuning.layout)
                                                  : std::vector<Shape>{}) {}

// More rows could change a winner from under what has been measured with it in force.
bool SettingsStage::is_open(const Race& race, Stage stage) const {
  const Dataset& dataset = journal_.dataset();
  if (!dataset.measurements.empty() || (!is_for_collectives(stage) && !dataset.protocols.empty()))
    return false;
  const auto& rows = dataset.traffic;
  return std::none_of(rows.begin(), rows.end(),
                      [&](const auto& row) { return is_of_race(row, race); }) ||
         is_of_race(rows.back(), race);
}

bool SettingsStage::breaks_a_call(const RaceArm& arm, const Site& site,
                                  const Environment& variables) {
  const Layout& layout = campaign_.tuning.layout;
  Arm changed{describe(*arm.setting), false, variables};
  add_variables(changed.variables, arm.variables);
  ComparedJobs jobs(site, layout, {default_label, true, variables}, changed);
  Conformance conformance(jobs, campaign_.tuning.rules.granted);
  Text broken;
  for (const auto& calls : legal_calls_for(*arm.setting, layout)) {
    if (!broken) broken = conformance.broken_call(calls, 0.01);
  }
  result_.launches += jobs.launches();
  if (broken)
    log_warning(
        fmt::format("{} is left out, because it breaks a legal call: {}", changed.label, *broken));
  return broken.has_value();
}

void SettingsStage::hold(const Race& race, const Site& site, const Environment& threshold) {
  Environment variables = variables_of(race.before);
  add_variables(variables, threshold);
  const std::vector<RaceArm> arms = arms_to_race(race, site.machine, campaign_);
  add_variables(variables, stage_variables(arms.at(0).setting->stage));
  std::set<std::string> checked;
  for (bool has_broken = true; has_broken;) {
    run_race({site, campaign_.plan, journal_, variables, campaign_.allow_tcp_fallback}, arms,
             result_.launches);
    has_broken = false;
    for (const auto& winner : winners_of(race, journal_.dataset().traffic)) {
      if (!checked.insert(winner.label).second || !breaks_a_call(winner, site_, variables))
        continue;
      journal_.record(
          std::vector<TrafficTiming>{{winner.points[0], winner.label, journal_.next_launch()}});
      has_broken = true;
    }
  }
}

void SettingsStage::run(const std::vector<Stage>& stages, double share,
                        const Environment& threshold) {
  Site limited = site_;
  limited.deadline = site_.now() + share * site_.seconds_left();
  const double start = site_.now();
  const int launches_before = result_.launches;
  for (const Stage stage : stages) {
    selection_.select(stage, [&](Race& race) {
      fit_to_memory(race.arms, campaign_.plan, site_.machine);
      const std::vector<RaceArm> arms = arms_to_race(race, site_.machine, campaign_);
      if (arms.empty()) return;
      const bool has_time =
          has_time_for_settings(limited.seconds_left(), campaign_.tuning.layout) ||
          replaces_transport(stage);
      try {
        if (is_open(race, stage) && has_time) hold(race, limited, threshold);
      } catch (const OutOfTime&) {
        log_debug("the time for launch-time settings ran out");
      }
      for (const auto& arm : arms) {
        const RaceResult result = race_result(journal_.dataset().traffic, arm);
        if (result.outcome == RaceOutcome::untried && !result.settled)
          result_.untried_settings.insert(arm.setting->name());
      }
    });
  }
  if (result_.launches > launches_before)
    log_info(fmt::format("the {} settings took {}",
                         is_for_collectives(stages.back()) ? "collectives'" : "messages'",
                         format_seconds(site_.now() - start)));
}

}  // namespace hatmpi
