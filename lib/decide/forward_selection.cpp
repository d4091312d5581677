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

}  // namespace

std::vector<RaceArm> winners_of(const Race& race, const std::vector<TrafficTiming>& rows) {
  std::multimap<double, RaceArm, std::greater<>> by_speedup;
  for (RaceArm arm : race.arms) {
    const RaceResult result = race_result(rows, arm);
    arm.setting->speedup = round_to_digits(result.speedup, 3);
    if (result.outcome == RaceOutcome::wins) by_speedup.emplace(result.speedup, arm);
  }
  std::vector<RaceArm> winners;
  for (const auto& entry : by_speedup) {
    if (is_independent_of(winners, entry.second)) winners.push_back(entry.second);
  }
  return winners;
}

Race ForwardSelection::next_race(Stage stage) const {
  // Each race has a baseline of its own, so that later rows cannot change what it decided.
  Race race{winners_, label_of(winners_, name_of(stage)), {}};
  for (auto setting : candidates_for(machine_under(dataset_.machine, winners_), layout_, stage)) {
    if (finished_.contains(setting.label) || finished_.contains(setting.name())) continue;
    if (setting.most_ranks) setting.most_ranks = jobs_[0].ranks;
    RaceArm arm{race.baseline + "/" + setting.label, setting.variables, {}, race.baseline, setting};
    for (const Shape& job : jobs_) append(arm.points, points_for(setting, job));
    if (!arm.points.empty()) race.arms.push_back(arm);
  }
  return race;
}

void ForwardSelection::select(Stage stage, const std::function<void(const Race&)>& hold) {
  while (!jobs_.empty()) {
    const Race race = next_race(stage);
    if (hold) hold(race);
    const std::vector<RaceArm> won = winners_of(race, dataset_.traffic);
    for (const auto& arm : race.arms) {
      const RaceResult result = race_result(dataset_.traffic, arm);
      if (result.outcome != RaceOutcome::untried) timed_.insert(arm.setting->name());
      if (result.outcome < RaceOutcome::ties ||
          result.speedup < policy::least_speedup_of_a_setting || is_independent_of(won, arm))
        finished_.insert(arm.setting->label);
    }
    if (won.empty()) return;
    for (const auto& arm : won) {
      winners_.push_back(*arm.setting);
      finished_.insert(arm.setting->name());
    }
    winners_ = without_idle(dataset_.machine, winners_);
  }
}

Strings ForwardSelection::losers() const {
  Strings names(timed_.begin(), timed_.end());
  std::erase_if(names, [&](const std::string& name) { return finished_.contains(name); });
  return names;
}

ForwardSelection selection_before_threshold(const Dataset& dataset, const Layout& layout) {
  ForwardSelection selection(dataset, layout,
                             jobs_that_speak_for(layout, jobs_in(dataset.traffic)));
  for (const Stage stage : stages_before_threshold) selection.select(stage);
  return selection;
}

}  // namespace hatmpi
