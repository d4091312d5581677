#include "verify/criteria.hpp"

#include <cmath>
#include <set>

#include "numerics/statistics.hpp"
#include "policy/judge.hpp"

namespace hatmpi {
namespace {

CheckOutcome outcome_of(const Check& check, const Comparison& comparison, size_t checks) {
  if (check.call) return CheckOutcome::passes;
  const Judgement found = judge(comparison, policy::single_check, checks);
  if (found.loses()) return CheckOutcome::loses;
  const bool is_feared = check.change && comparison.speedup() < policy::feared_speedup;
  if (check.must_gain() ? found.seems_slow : found.is_suspect || is_feared)
    return CheckOutcome::suspect;
  return check.must_gain() && !found.rules_out_loss ? CheckOutcome::imprecise
                                                    : CheckOutcome::passes;
}

// Over the launches that timed them all.
template <typename Combine>
Samples by_launch(const std::vector<Samples>& series, const Combine& combine) {
  Samples combined;
  for (const auto& [launch, first] : series.at(0)) {
    std::vector<double> times;
    std::vector<double> controls;
    for (const auto& one : series) {
      if (!one.contains(launch)) break;
      times.push_back(one.at(launch).log_time);
      controls.push_back(one.at(launch).log_control);
    }
    if (times.size() == series.size())
      combined[launch] = {first.with_bundle, combine(times), mean(controls)};
  }
  return combined;
}

Comparison compare(const Samples& samples) {
  std::vector<Sample> taken;
  for (const auto& entry : samples) taken.push_back(entry.second);
  return Comparison(taken);
}

std::map<std::string, Samples> program_times(const std::vector<CheckResult>& results,
                                             const std::vector<Samples>& samples) {
  struct Calls {
    std::vector<ProgramCall> calls;
    std::vector<double> usual;
    std::vector<Samples> series;
  };
  std::map<std::string, Calls> programs;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].check.call) continue;
    Calls& program = programs[results[i].check.call->program];
    program.calls.push_back(*results[i].check.call);
    program.usual.push_back(usual_log_time(samples[i]));
    program.series.push_back(samples[i]);
  }
  std::map<std::string, Samples> times;
  for (const auto& entry : programs) {
    const Calls& program = entry.second;
    times[entry.first] = by_launch(program.series, [&](const std::vector<double>& logs) {
      return std::log(relative_run_time(program.calls, program.usual, logs));
    });
  }
  return times;
}

}  // namespace

double usual_log_time(const Samples& samples) {
  std::vector<double> times;
  for (const auto& [launch, sample] : samples) {
    if (!sample.with_bundle) times.push_back(sample.log_time);
  }
  return median(times);
}

std::vector<CheckResult> judge_checks(const std::vector<Check>& checks,
                                      const std::vector<Samples>& samples) {
  std::vector<CheckResult> results;
  for (size_t i = 0; i < checks.size(); ++i) {
    const Comparison comparison = compare(samples[i]);
    results.push_back({checks[i], comparison, outcome_of(checks[i], comparison, checks.size())});
  }
  return results;
}

std::map<std::string, Comparison> compare_programs(const std::vector<CheckResult>& results,
                                                   const std::vector<Samples>& samples) {
  std::map<std::string, Comparison> programs;
  for (const auto& [name, times] : program_times(results, samples))
    programs.emplace(name, compare(times));
  return programs;
}

std::optional<Comparison> compare_overall(const std::vector<CheckResult>& results,
                                          const std::vector<Samples>& samples,
                                          bool without_losses) {
  std::set<std::optional<Change>> left_out;
  for (const auto& result : results) {
    if (without_losses && result.outcome == CheckOutcome::loses)
      left_out.insert(result.check.change);
  }
  std::vector<Samples> series;
  for (const auto& entry : program_times(results, samples)) series.push_back(entry.second);
  const bool has_programs = !series.empty();
  for (size_t i = 0; i < results.size() && !has_programs; ++i) {
    const Check& check = results[i].check;
    if (check.must_gain() && !left_out.contains(check.change)) series.push_back(samples[i]);
  }
  if (series.empty()) return std::nullopt;
  return compare(by_launch(series, [](const std::vector<double>& logs) { return mean(logs); }));
}

bool shows_gain(const Comparison& overall) { return judge(overall, policy::whole_bundle).gains; }
bool shows_loss(const Comparison& comparison) {
  return judge(comparison, policy::whole_bundle).loses();
}

bool is_settled(const Comparison& overall) {
  if (shows_loss(overall)) return overall.high(policy::error_chance_per_look) < 1;
  return shows_gain(overall) ||
         (overall.low(policy::ruling_out_error_chance) > 1 - policy::negligible_difference &&
          overall.high(policy::ruling_out_error_chance) < 1 + policy::negligible_difference);
}

std::optional<int> launches_to_show_gain(const Comparison& overall) {
  if (overall.speedup() < policy::least_shown_speedup + 0.01) return std::nullopt;
  return static_cast<int>(
      std::min(overall.launches_to_show(policy::least_shown_speedup, policy::error_chance_per_look),
               2000.0));
}

}  // namespace hatmpi
