#include "workflow/settings_stage.hpp"

#include "measure/live.hpp"
#include "search/race.hpp"
#include "support/log.hpp"
#include "verify/conformance.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

class JobsUnderSetting : public ComparedJobs {
 public:
  JobsUnderSetting(const Site& site, const Layout& layout, Environment before,
                   const Environment& setting, int& launches)
      : site_(site),
        size_(site.job(layout.nodes, layout.densest())),
        without_(std::move(before)),
        launches_(launches) {
    without_.merge(without_installed_bundle(site.machine));
    with_ = without_;
    add_variables(with_, setting);
  }

  Session& session(bool changed) override {
    if (changed_ != changed) end();
    if (session_) return *session_;
    const double start = site_.now();
    with_second_launch([&] { session_ = site_.launch(size_, changed ? with_ : without_); });
    ++launches_;
    changed_ = changed;
    start_seconds_ = site_.now() - start;
    return *session_;
  }
  void end() override { session_.reset(); }
  double start_seconds() const override { return start_seconds_; }
  const Site& site() const override { return site_; }

 private:
  const Site& site_;
  JobSize size_;
  Environment without_;
  Environment with_;
  int& launches_;
  std::unique_ptr<Session> session_;
  bool changed_ = false;
  double start_seconds_ = 0;
};

bool is_of_heat(const TrafficTiming& row, const Heat& heat) {
  return row.settings == heat.baseline || row.settings.starts_with(heat.baseline + "/");
}

}  // namespace

std::vector<Entrant> entrants_to_race(const Heat& heat, const Machine& machine,
                                      const Campaign& campaign) {
  TuningOptions options = campaign.tuning;
  // A plan's own list of collectives names the calls too, even when it is empty.
  if (!options.names_calls() && campaign.plan.collectives != usual_collectives()) {
    options.collectives = campaign.plan.collectives;
    options.for_application = true;
  }
  std::vector<Entrant> entrants = heat.entrants;
  std::erase_if(entrants, [&](const Entrant& entrant) {
    const LaunchSetting& setting = *entrant.setting;
    if (setting.serves_rules() &&
        !contains(campaign.plan.collectives, collective_of(setting.effect.traffic.at(0)).value()))
      return true;
    return !campaign.plan.settings || !is_wanted(setting, machine, options) ||
           (replaces_transport(setting.stage) && !campaign.tuning.settings.stack);
  });
  // What the site has set is the likeliest to be wrong, and the last go when time is short.
  std::stable_partition(entrants.begin(), entrants.end(), [&](const Entrant& entrant) {
    return std::any_of(entrant.variables.begin(), entrant.variables.end(), [&](const auto& entry) {
      return machine.site_settings.contains(entry.first);
    });
  });
  return entrants;
}

SettingsStage::SettingsStage(const Site& site, const Campaign& campaign, Journal& journal,
                             CampaignResult& result)
    : site_(site),
      campaign_(campaign),
      journal_(journal),
      result_(result),
      ladder_(journal.dataset(), campaign.tuning.layout,
              campaign.tuning.settings.enabled ? jobs_of(campaign.tuning.layout)
                                               : std::vector<Shape>{}) {}

// More rows could change a winner from under what has been measured with it in force.
bool SettingsStage::is_open(const Heat& heat, Stage stage) const {
  const Dataset& dataset = journal_.dataset();
  if (!dataset.measurements.empty() || (!is_for_collectives(stage) && !dataset.protocols.empty()))
    return false;
  const auto& rows = dataset.traffic;
  return std::none_of(rows.begin(), rows.end(),
                      [&](const auto& row) { return is_of_heat(row, heat); }) ||
         is_of_heat(rows.back(), heat);
}

bool SettingsStage::breaks_a_call(const Entrant& entrant, const Site& site,
                                  const Environment& variables) {
  const Layout& layout = campaign_.tuning.layout;
  JobsUnderSetting jobs(site, layout, variables, entrant.variables, result_.launches);
  Conformance conformance(jobs, campaign_.tuning.rules.granted);
  for (const auto& calls : legal_calls_for(*entrant.setting, layout)) {
    const Text broken = conformance.broken_call(calls, 0.01);
    if (!broken) continue;
    log_warning(fmt::format("{} is left out, because it breaks a legal call: {}",
                            describe(*entrant.setting), *broken));
    return true;
  }
  return false;
}

void SettingsStage::hold(const Heat& heat, const Site& site, const Environment& threshold) {
  Environment variables = variables_of(heat.before);
  add_variables(variables, threshold);
  const std::vector<Entrant> entrants = entrants_to_race(heat, site.machine, campaign_);
  add_variables(variables, course_variables(entrants.at(0).setting->stage));
  std::set<std::string> checked;
  for (bool has_broken = true; has_broken;) {
    race({site, campaign_.plan, journal_, variables, campaign_.allow_tcp_fallback}, entrants,
         result_.launches);
    has_broken = false;
    for (const auto& winner : winners_of(heat, journal_.dataset().traffic)) {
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
    ladder_.climb(stage, [&](const Heat& heat) {
      const std::vector<Entrant> entrants = entrants_to_race(heat, site_.machine, campaign_);
      if (entrants.empty()) return;
      const bool has_time =
          has_time_for_settings(limited.seconds_left(), campaign_.tuning.layout) ||
          replaces_transport(stage);
      try {
        if (is_open(heat, stage) && has_time) hold(heat, limited, threshold);
      } catch (const OutOfTime&) {
        log_debug("the time for launch-time settings ran out");
      }
      for (const auto& entrant : entrants) {
        const RaceResult result = race_result(journal_.dataset().traffic, entrant);
        if (result.showing == Showing::untried && !result.settled)
          result_.untried_settings.insert(entrant.setting->name());
      }
    });
  }
  if (result_.launches > launches_before)
    log_info(fmt::format("the {} settings took {}",
                         is_for_collectives(stages.back()) ? "collectives'" : "messages'",
                         format_seconds(site_.now() - start)));
}

}  // namespace hatmpi
