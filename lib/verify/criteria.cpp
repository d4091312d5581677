#include "verify/criteria.hpp"

#include <cmath>
#include <set>

#include "policy/judge.hpp"

namespace hatmpi {
namespace {

CheckOutcome outcome_of(const Check& check, const Comparison& comparison, size_t checks) {
  const Judgement found = judge(comparison, policy::single_check, checks);
  if (found.loses()) return CheckOutcome::loses;
  if (check.change ? found.seems_slow : found.is_suspect) return CheckOutcome::suspect;
  return check.change && !found.rules_out_loss ? CheckOutcome::imprecise : CheckOutcome::passes;
}

}  // namespace

std::vector<CheckResult> judge_checks(const std::vector<Check>& checks,
                                      const std::vector<Samples>& samples) {
  std::vector<CheckResult> results;
  for (size_t i = 0; i < checks.size(); ++i) {
    std::vector<Sample> taken;
    for (const auto& entry : samples[i]) taken.push_back(entry.second);
    const Comparison comparison(taken);
    results.push_back({checks[i], comparison, outcome_of(checks[i], comparison, checks.size())});
  }
  return results;
}

std::optional<Comparison> compare_overall(const std::vector<CheckResult>& results,
                                          const std::vector<Samples>& samples,
                                          bool without_losses) {
  std::set<std::optional<Change>> left_out{std::nullopt};
  for (const auto& result : results) {
    if (without_losses && result.outcome == CheckOutcome::loses)
      left_out.insert(result.check.change);
  }
  std::map<int, std::vector<Sample>> by_launch;
  size_t counted = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (left_out.contains(results[i].check.change)) continue;
    ++counted;
    for (const auto& [launch, sample] : samples[i]) by_launch[launch].push_back(sample);
  }
  if (counted == 0) return std::nullopt;
  std::vector<Sample> means;
  for (const auto& [launch, taken] : by_launch) {
    if (taken.size() < counted) continue;
    Sample& sum = means.emplace_back(Sample{taken[0].with_bundle});
    for (const auto& sample : taken) {
      sum.log_time += sample.log_time / static_cast<double>(counted);
      sum.log_control += sample.log_control / static_cast<double>(counted);
    }
  }
  return Comparison(means);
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
