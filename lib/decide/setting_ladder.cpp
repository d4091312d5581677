#include "decide/setting_ladder.hpp"

#include "decide/threshold_entrants.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "settings/table.hpp"

namespace hatmpi {
namespace {

bool is_independent_of(const std::vector<Entrant>& others, const Entrant& entrant) {
  return std::all_of(others.begin(), others.end(),
                     [&](const Entrant& other) { return are_independent(other, entrant); });
}

}  // namespace

std::vector<Entrant> winners_of(const Heat& heat, const std::vector<TrafficTiming>& rows) {
  std::multimap<double, Entrant, std::greater<>> by_speedup;
  for (Entrant entrant : heat.entrants) {
    const RaceResult result = race_result(rows, entrant);
    entrant.setting->speedup = round_to_digits(result.speedup, 3);
    if (result.showing == Showing::wins) by_speedup.emplace(result.speedup, entrant);
  }
  std::vector<Entrant> winners;
  for (const auto& entry : by_speedup) {
    if (is_independent_of(winners, entry.second)) winners.push_back(entry.second);
  }
  return winners;
}

Heat SettingLadder::next_heat(Stage stage) const {
  // Each heat has a baseline of its own, so that later rows cannot change what it decided.
  Heat heat{winners_, label_of(winners_, name_of(stage)), {}};
  for (auto setting : candidates_for(machine_under(dataset_.machine, winners_), layout_, stage)) {
    if (finished_.contains(setting.label) || finished_.contains(setting.name())) continue;
    if (setting.most_ranks) setting.most_ranks = jobs_[0].ranks;
    Entrant entrant{
        heat.baseline + "/" + setting.label, setting.variables, {}, heat.baseline, setting};
    for (const Shape& job : jobs_) append(entrant.points, points_for(setting, job));
    if (!entrant.points.empty()) heat.entrants.push_back(entrant);
  }
  return heat;
}

void SettingLadder::climb(Stage stage, const std::function<void(const Heat&)>& hold) {
  while (!jobs_.empty()) {
    const Heat heat = next_heat(stage);
    if (hold) hold(heat);
    const std::vector<Entrant> won = winners_of(heat, dataset_.traffic);
    for (const auto& entrant : heat.entrants) {
      const RaceResult result = race_result(dataset_.traffic, entrant);
      if (result.showing != Showing::untried) timed_.insert(entrant.setting->name());
      if (result.showing < Showing::ties || result.speedup < policy::least_speedup_of_a_setting ||
          is_independent_of(won, entrant))
        finished_.insert(entrant.setting->label);
    }
    if (won.empty()) return;
    for (const auto& entrant : won) {
      winners_.push_back(*entrant.setting);
      finished_.insert(entrant.setting->name());
    }
    winners_ = without_idle(dataset_.machine, winners_);
  }
}

Strings SettingLadder::losers() const {
  Strings names(timed_.begin(), timed_.end());
  std::erase_if(names, [&](const std::string& name) { return finished_.contains(name); });
  return names;
}

SettingLadder ladder_to_threshold(const Dataset& dataset, const Layout& layout) {
  SettingLadder ladder(dataset, layout, jobs_that_speak_for(layout, jobs_in(dataset.traffic)));
  for (const Stage stage : stages_before_threshold) ladder.climb(stage);
  return ladder;
}

}  // namespace hatmpi
