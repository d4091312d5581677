#include "decide/race_result.hpp"

#include <cmath>
#include <set>

#include "numerics/statistics.hpp"
#include "policy/judge.hpp"

namespace hatmpi {
namespace {

using ByLaunch = std::map<int, Sample>;

// The mean of the series, in each launch that has them all.
ByLaunch mean_by_launch(const std::vector<ByLaunch>& series) {
  ByLaunch means;
  if (series.empty()) return means;
  const auto count = static_cast<double>(series.size());
  for (const auto& entry : series[0]) {
    const int launch = entry.first;
    if (!std::all_of(series.begin(), series.end(),
                     [&](const ByLaunch& one) { return one.contains(launch); }))
      continue;
    Sample& sum = means[launch] = {entry.second.with_bundle};
    for (const auto& one : series) {
      sum.log_time += one.at(launch).log_time / count;
      sum.log_control += one.at(launch).log_control / count;
    }
  }
  return means;
}

int launches_in(const ByLaunch& series, bool with_settings) {
  return static_cast<int>(std::count_if(series.begin(), series.end(), [&](const auto& entry) {
    return entry.second.with_bundle == with_settings;
  }));
}

int rounds_in(const ByLaunch& series) {
  return std::min(launches_in(series, true), launches_in(series, false));
}

Comparison compare_launches(const ByLaunch& series) {
  std::vector<Sample> samples;
  for (const auto& entry : series) samples.push_back(entry.second);
  return Comparison(samples);
}

// Per job and kind of traffic, which is a point without its size, the sizes at which the arm
// was timed.
using TrafficSeries = std::map<Shape, std::map<TrafficPoint, std::vector<ByLaunch>>>;

TrafficSeries series_of(const std::vector<TrafficTiming>& rows, const RaceArm& arm) {
  std::map<TrafficPoint, ByLaunch> timed;
  const bool has_control = !arm.setting || !replaces_transport(arm.setting->stage);
  for (const auto& [point, settings, launch, time_us, control_us] : rows) {
    if (!time_us || (settings != arm.label && settings != arm.baseline)) continue;
    timed[point][launch] = {settings == arm.label, std::log(*time_us),
                            has_control ? std::log(control_us) : 0};
  }
  TrafficSeries series;
  for (const auto& point : arm.points) {
    auto& sizes = series[point.job][{point.job, point.traffic, 0, point.first_nodes}];
    if (launches_in(timed[point], true) > 0) sizes.push_back(timed[point]);
  }
  return series;
}

int rounds_in(const TrafficSeries& series) {
  std::set<int> rounds;
  for (const auto& job : series) {
    std::vector<ByLaunch> kinds;
    for (const auto& kind : job.second) kinds.push_back(mean_by_launch(kind.second));
    rounds.insert(rounds_in(mean_by_launch(kinds)));
  }
  return rounds.empty() ? 0 : *rounds.begin();
}

struct Findings {
  bool may_lose = false;
  bool surely_loses = false;
  bool precise = true;
  bool gains = false;
  bool may_gain = false;
};

void look_for_loss(const Comparison& whole, const std::vector<ByLaunch>& sizes, size_t comparisons,
                   bool is_aimed_at, Findings& findings) {
  const Judgement found = judge(whole, policy::raced_threshold, comparisons);
  const bool has_bad_size = std::any_of(sizes.begin(), sizes.end(), [&](const ByLaunch& size) {
    return judge(compare_launches(size), policy::raced_size, comparisons).loses();
  });
  findings.may_lose |=
      (is_aimed_at ? found.seems_slow : found.is_suspect) || found.is_slower || has_bad_size;
  findings.surely_loses |= found.loses();
  findings.precise &= found.rules_out_loss;
}

void look_for_gain(const Comparison& overall, int rounds, bool is_threshold, Findings& findings) {
  const bool is_early = rounds < policy::rounds_to_win;
  if (is_threshold) {
    findings.gains |= judge(overall, policy::raced_threshold).gains;
    findings.may_gain |= (is_early ? overall.high(policy::race_error_chance) : overall.speedup()) >
                         policy::least_promising_speedup;
    return;
  }
  findings.gains |= !is_early && judge(overall, policy::raced_setting).gains;
  findings.may_gain |= overall.speedup() > policy::least_speedup_of_a_setting;
}

}  // namespace

bool are_independent(const RaceArm& a, const RaceArm& b) {
  if (!a.setting || !b.setting || !is_for_collectives(a.setting->stage) ||
      (a.setting->brings_a_component() && b.setting->brings_a_component()))
    return false;
  const auto touches = [](const RaceArm& arm, Traffic traffic) {
    const Effect& effect = arm.setting->effect;
    return contains(effect.traffic, traffic) || contains(effect.indirectly, traffic);
  };
  for (size_t i = 0; i < spellings(Traffic{}).size(); ++i) {
    if (touches(a, static_cast<Traffic>(i)) && touches(b, static_cast<Traffic>(i))) return false;
  }
  return true;
}

bool is_worth_an_overhead(const std::optional<LaunchSetting>& setting, double speedup,
                          bool is_for_profiles) {
  return speedup >= policy::speedup_worth_an_overhead &&
         (is_for_profiles || (setting && replaces_transport(setting->stage)));
}

RaceResult race_result(const std::vector<TrafficTiming>& rows, const RaceArm& arm) {
  if (std::any_of(rows.begin(), rows.end(), [&](const TrafficTiming& row) {
        return row.settings == arm.label && !row.time_us;
      }))
    return {RaceOutcome::fails, true};
  const TrafficSeries series = series_of(rows, arm);
  RaceResult result{RaceOutcome::untried, arm.points.empty(), rounds_in(series)};
  if (result.rounds < 2) return result;

  Findings findings;
  Findings of_overheads;
  std::vector<double> gains;
  std::set<std::pair<double, Traffic>> by_speedup;
  for (const auto& job : series) {
    std::vector<ByLaunch> kinds;
    for (const auto& [kind, sizes] : job.second) {
      const bool is_aimed_at = !arm.setting || aims_at(arm.setting->effect, kind);
      const ByLaunch means = mean_by_launch(sizes);
      const Comparison whole = compare_launches(means);
      look_for_loss(whole, sizes, series.size() * job.second.size(), is_aimed_at,
                    contains(overheads, kind.traffic) ? of_overheads : findings);
      by_speedup.emplace(whole.speedup(), kind.traffic);
      if (is_aimed_at) kinds.push_back(means);
    }
    if (kinds.empty()) continue;
    const Comparison overall = compare_launches(mean_by_launch(kinds));
    gains.push_back(std::log(overall.speedup()));
    look_for_gain(overall, result.rounds, !arm.setting, findings);
  }
  if (gains.empty()) return {RaceOutcome::untried, true};
  result.speedup = std::exp(mean(gains));
  std::tie(result.worst_speedup, result.worst) = *by_speedup.begin();
  findings.may_lose |= of_overheads.surely_loses &&
                       !is_worth_an_overhead(arm.setting, result.speedup, arm.is_for_profiles);
  result.outcome = findings.may_lose ? RaceOutcome::loses
                   : findings.gains  ? RaceOutcome::wins
                                     : RaceOutcome::ties;
  result.settled = findings.surely_loses || !findings.may_gain ||
                   (result.outcome == RaceOutcome::wins && findings.precise &&
                    result.rounds >= policy::rounds_to_win);
  return result;
}

}  // namespace hatmpi
