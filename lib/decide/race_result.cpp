#include "decide/race_result.hpp"

#include <cmath>
#include <set>

#include "numerics/comparison.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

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

// Per job and kind of traffic, the sizes at which the entrant was timed.
using TrafficSeries = std::map<Shape, std::map<Traffic, std::vector<ByLaunch>>>;

TrafficSeries series_of(const std::vector<TrafficTiming>& rows, const Entrant& entrant) {
  std::map<TrafficPoint, ByLaunch> timed;
  for (const auto& [point, settings, launch, time_us, control_us] : rows) {
    if (time_us && (settings == entrant.label || settings == default_label))
      timed[point][launch] = {settings == entrant.label, std::log(*time_us), std::log(control_us)};
  }
  TrafficSeries series;
  for (const auto& point : entrant.points) {
    auto& sizes = series[point.job][point.traffic];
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
  // No large loss is left that more launches could reveal.
  bool precise = true;
  bool gains = false;
  bool may_gain = false;
};

// `chance` is that of a false alarm, which is shared among everything that is looked at.
void look_for_loss(const Comparison& whole, const std::vector<ByLaunch>& sizes, double chance,
                   Findings& findings) {
  const bool is_slow = whole.speedup() < policy::tolerated_speedup;
  const bool is_slower = whole.high(chance) < 1 / policy::least_shown_speedup;
  const bool has_bad_size = std::any_of(sizes.begin(), sizes.end(), [&](const ByLaunch& size) {
    const Comparison single = compare_launches(size);
    return single.speedup() < std::exp(-policy::worst_single_protocol_loss) &&
           single.high(chance) < 1;
  });
  findings.may_lose = findings.may_lose || is_slow || is_slower || has_bad_size;
  findings.surely_loses = findings.surely_loses || (is_slow && is_slower);
  findings.precise =
      findings.precise && whole.low(policy::race_error_chance) > policy::feared_speedup;
}

}  // namespace

RaceResult race_result(const std::vector<TrafficTiming>& rows, const Entrant& entrant) {
  if (std::any_of(rows.begin(), rows.end(), [&](const TrafficTiming& row) {
        return row.settings == entrant.label && !row.time_us;
      }))
    return {Showing::fails, true};
  const TrafficSeries series = series_of(rows, entrant);
  RaceResult result{Showing::untried, entrant.points.empty(), rounds_in(series)};
  if (result.rounds < 2) return result;

  Findings findings;
  std::vector<double> gains;
  std::set<std::pair<double, Traffic>> by_speedup;
  for (const auto& job : series) {
    const double chance =
        policy::race_error_chance / static_cast<double>(series.size() * job.second.size());
    std::vector<ByLaunch> kinds;
    for (const auto& [traffic, sizes] : job.second) {
      const Comparison whole = compare_launches(kinds.emplace_back(mean_by_launch(sizes)));
      look_for_loss(whole, sizes, chance, findings);
      by_speedup.emplace(whole.speedup(), traffic);
    }
    const Comparison overall = compare_launches(mean_by_launch(kinds));
    gains.push_back(std::log(overall.speedup()));
    findings.gains =
        findings.gains || overall.low(policy::race_error_chance) > policy::least_shown_speedup;
    findings.may_gain =
        findings.may_gain || (result.rounds < policy::rounds_to_win
                                  ? overall.high(policy::race_error_chance)
                                  : overall.speedup()) > policy::least_promising_speedup;
  }
  result.speedup = std::exp(mean(gains));
  std::tie(result.worst_speedup, result.worst) = *by_speedup.begin();
  result.showing = findings.may_lose ? Showing::loses
                   : findings.gains  ? Showing::wins
                                     : Showing::ties;
  result.settled = findings.surely_loses || !findings.may_gain ||
                   (result.showing == Showing::wins && findings.precise &&
                    result.rounds >= policy::rounds_to_win);
  return result;
}

}  // namespace hatmpi
