#include "decide/forward_selection.hpp"

#include "decide/threshold_arms.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "settings/table.hpp"

namespace hatmpi {
namespace {

bool is_independent_of(const std::vector<RaceArm>& others, const RaceArm& arm) {
  return std::all_of(others.begin(), others.end(),
                     [&](const RaceArm& other) { return are_independent(other, arm); });
}

std::vector<RaceResult> results_of(const Race& race, const std::vector<TrafficTiming>& rows) {
  std::vector<RaceResult> results;
  for (const auto& arm : race.arms) results.push_back(race_result(rows, arm));
  return results;
}

std::vector<RaceArm> winners_by(const Race& race, const std::vector<RaceResult>& results) {
  std::multimap<double, RaceArm, std::greater<>> by_speedup;
  for (size_t i = 0; i < results.size(); ++i) {
    RaceArm arm = race.arms[i];
    const RaceResult& result = results[i];
    arm.setting->speedup = round_to_digits(result.speedup, 3);
    if (result.outcome == RaceOutcome::wins) by_speedup.emplace(result.speedup, arm);
  }
  std::vector<RaceArm> winners;
  for (const auto& entry : by_speedup) {
    if (is_independent_of(winners, entry.second)) winners.push_back(entry.second);
  }
  return winners;
}

}  // namespace

bool can_come_late(const LaunchSetting& setting) {
  const Effect& effect = setting.effect;
  return setting.stage == Stage::protocol ||
         (effect.indirectly.empty() &&
          std::all_of(effect.traffic.begin(), effect.traffic.end(), is_nonblocking_collective));
}

std::vector<RaceArm> winners_of(const Race& race, const std::vector<TrafficTiming>& rows) {
  return winners_by(race, results_of(race, rows));
}

Race ForwardSelection::next_race(Stage stage) const {
  // Each race has a baseline of its own, so that later rows cannot change what it decided.
  Race race{stage,
            is_late_,
            winners_,
            label_of(winners_, (is_late_ ? "late_" : "") + name_of(stage)),
            {}};
  // What the dataset has stored outranks today's table.
  LaunchSettings settings;
  for (const auto& arm : dataset_.arms) {
    if (arm.setting && arm.baseline == race.baseline) settings.push_back(*arm.setting);
  }
  const Machine running = machine_under(dataset_.machine, winners_);
  for (const auto& setting :
       is_late_ ? without_idle(running, waiting_) : candidates_for(running, layout_, stage)) {
    if (setting.stage == stage && find_arm(dataset_, race.label_of(setting)) == nullptr)
      settings.push_back(setting);
  }
  for (auto& setting : settings) {
    if (finished_.contains(setting.label) || finished_.contains(setting.name())) continue;
    if (setting.most_ranks) setting.most_ranks = jobs_[0].ranks;
    RaceArm arm{race.label_of(setting), setting.variables, {},
                race.baseline,          setting,           is_for_profiles_};
    for (const Shape& job : jobs_) {
      const auto raced = raced_points(dataset_, arm.label, job);
      append(arm.points, raced.empty() ? points_for(setting, job) : raced);
    }
    if (!arm.points.empty()) race.arms.push_back(arm);
  }
  return race;
}

void ForwardSelection::note_unusable_winners(const Race& race,
                                             const std::vector<RaceResult>& results) {
  std::map<std::string, std::set<TrafficPoint>> timed;
  for (const auto& row : dataset_.traffic) {
    if (row.settings.starts_with(race.baseline + "/") && contains(jobs_, row.point.job))
      timed[row.settings].insert(row.point);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].outcome != RaceOutcome::untried) timed.erase(race.arms[i].label);
  }
  for (const auto& [label, points] : timed) {
    const RaceArm as_timed{label, {}, {points.begin(), points.end()}, race.baseline};
    if (race_result(dataset_.traffic, as_timed).outcome == RaceOutcome::wins)
      unusable_winners_.push_back(label.substr(race.baseline.size() + 1));
  }
}

void ForwardSelection::select(Stage stage, const std::function<void(Race&)>& hold) {
  while (!jobs_.empty()) {
    Race race = next_race(stage);
    if (hold) hold(race);
    const std::vector<RaceResult> results = results_of(race, dataset_.traffic);
    note_unusable_winners(race, results);
    const std::vector<RaceArm> won = winners_by(race, results);
    for (size_t i = 0; i < results.size(); ++i) {
      const RaceArm& arm = race.arms[i];
      const RaceResult& result = results[i];
      if (result.outcome != RaceOutcome::untried) timed_.insert(arm.setting->name());
      if (result.outcome < RaceOutcome::ties ||
          result.speedup < policy::least_speedup_of_a_setting || is_independent_of(won, arm))
        finished_.insert(arm.setting->label);
      if (is_late_) continue;
      std::erase_if(waiting_, [&](const auto& other) { return other.label == arm.setting->label; });
      if (!result.settled && result.rounds < policy::rounds_to_win && can_come_late(*arm.setting) &&
          find_arm(dataset_, arm.label) != nullptr)
        waiting_.push_back(*arm.setting);
    }
    if (won.empty()) return;
    for (const auto& arm : won) {
      winners_.push_back(*arm.setting);
      finished_.insert(arm.setting->name());
    }
    winners_ = without_idle(dataset_.machine, winners_);
  }
}

void ForwardSelection::select_late(const std::function<void(Race&)>& hold) {
  is_late_ = true;
  for (const auto& setting : waiting_) finished_.erase(setting.label);
  for (const Stage stage : {Stage::protocol, Stage::collectives}) select(stage, hold);
}

Strings ForwardSelection::losers() const {
  Strings names(timed_.begin(), timed_.end());
  std::erase_if(names, [&](const std::string& name) { return finished_.contains(name); });
  return names;
}

ForwardSelection selection_before_threshold(const Dataset& dataset, const TuningOptions& options) {
  ForwardSelection selection(dataset, options,
                             jobs_that_speak_for(options.layout, jobs_in(dataset.traffic)));
  for (const Stage stage : stages_before_threshold) selection.select(stage);
  return selection;
}

}  // namespace hatmpi
