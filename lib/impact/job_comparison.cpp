#include "impact/job_comparison.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <cmath>

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// Accounting counts whole seconds, and no two runs are closer than this.
constexpr double least_log_spread = 0.005;

// One kind's completed jobs, in logarithms of seconds.
struct TimedGroup {
  double difference;
  // Of both sides together, so it does not depend on which jobs were drawn.
  double variance;
  double with;
  double without;
  // The share of its jobs that were not pulled in, and so can show a difference.
  double responsive;

  double weight() const { return with * without / (with + without); }
};

std::optional<TimedGroup> timed(const LikeJobs& group) {
  std::array<std::vector<double>, 2> logs;
  std::vector<double> all;
  for (const size_t side : {0, 1}) {
    for (const AccountedJob* job : group.at(side)) {
      if (job->ending == Ending::completed)
        logs.at(side).push_back(std::log(std::max(job->seconds, 1.0)));
    }
    if (logs.at(side).empty()) return std::nullopt;
    append(all, logs.at(side));
  }
  // A test run under the same name must not outweigh all others. The bounds are wide enough for a
  // harm that every other job would show plainly.
  const double middle = median(all);
  std::vector<double> distances;
  for (const double value : all) distances.push_back(std::abs(value - middle));
  const double reach = std::max(4 * median(distances), std::log(1.3));
  const auto within = std::count_if(distances.begin(), distances.end(),
                                    [&](double distance) { return distance <= reach; });
  for (auto* values : {&logs[0], &logs[1], &all}) {
    for (double& value : *values) value = std::clamp(value, middle - reach, middle + reach);
  }
  return TimedGroup{mean(logs[1]) - mean(logs[0]), std::pow(standard_deviation(all), 2),
                    static_cast<double>(logs[1].size()), static_cast<double>(logs[0].size()),
                    static_cast<double>(within) / static_cast<double>(all.size())};
}

struct TimeEstimate {
  double log_ratio = 0;
  double error = 0;
  // On the side that has fewer.
  double jobs = 0;
};

// Steady kinds count most. The error is that of drawing the jobs anew, so it holds for any
// distribution of their times.
TimeEstimate estimate_of(const std::vector<TimedGroup>& groups) {
  std::vector<double> variances;
  for (const TimedGroup& group : groups) variances.push_back(group.variance);
  const double typical = std::max(median(variances), least_log_spread * least_log_spread);
  TimeEstimate estimate;
  double total = 0;
  std::array<double, 2> jobs{};
  for (const TimedGroup& group : groups) {
    // A few jobs say little about their own spread.
    constexpr double borrowed = 4;
    const double own = group.with + group.without - 1;
    const double weight =
        group.weight() * (own + borrowed) / (own * group.variance + borrowed * typical);
    total += weight * group.responsive;
    estimate.log_ratio += weight * group.difference;
    estimate.error += weight * weight * group.variance / group.weight();
    jobs[0] += group.without;
    jobs[1] += group.with;
  }
  return {estimate.log_ratio / total, std::max(std::sqrt(estimate.error) / total, 1e-6),
          std::min(jobs[0], jobs[1])};
}

// The chance of at least so many of those endings with the generation, had it no effect. Their
// number is a sum of draws from each kind, whose upper tail the binomial with the same mean bounds.
double chance_of_so_many(const std::vector<LikeJobs>& groups, Ending ending, EndingCount& count) {
  double expected = 0;
  for (const LikeJobs& group : groups) {
    int ended = 0;
    for (const size_t side : {0, 1}) {
      const auto found = static_cast<int>(
          std::count_if(group.at(side).begin(), group.at(side).end(),
                        [&](const AccountedJob* job) { return job->ending == ending; }));
      count.jobs.at(side) += found;
      ended += found;
    }
    expected += ended * static_cast<double>(group[1].size()) /
                static_cast<double>(group[0].size() + group[1].size());
  }
  const int all = count.jobs[0] + count.jobs[1];
  if (count.jobs[1] < expected + 1) return 1;
  return cdf(complement(boost::math::binomial(all, expected / all), count.jobs[1] - 1));
}

void judge_run_time(const TimeEstimate& estimate, double error_chance, JobComparison& result) {
  const auto [log_ratio, error, fewer] = estimate;
  const double sure = normal_critical(error_chance);
  const double harmless = std::log(policy::harmless_slowdown);
  // Four times in five, that many would get past the nearer of the two verdicts.
  const double distance = std::max(log_ratio, harmless - log_ratio);
  const double factor = std::max(std::pow((sure + normal_critical(0.2)) * error / distance, 2),
                                 policy::least_compared_jobs / fewer);
  const double jobs = result.jobs[0] + result.jobs[1];
  result.more_jobs = std::llround(round_to_digits(std::max(jobs * (factor - 1), jobs / 10) + 1, 2));
  if (fewer < policy::least_compared_jobs) return;
  const double reach = normal_critical(0.025) * error;
  result.run_time = {std::exp(log_ratio), std::exp(log_ratio - reach), std::exp(log_ratio + reach)};
  result.is_slower = log_ratio > sure * error && log_ratio > std::log(policy::least_shown_speedup);
  if (log_ratio + sure * error < harmless)
    result.verdict = log_ratio + sure * error < 0 ? Impact::gain : Impact::no_harm;
  if (result.is_slower) result.verdict = Impact::harm;
}

}  // namespace

JobComparison compare_jobs(const std::vector<LikeJobs>& all_groups, int comparisons) {
  std::vector<LikeJobs> groups;
  std::vector<TimedGroup> timed_groups;
  JobComparison result;
  for (const LikeJobs& group : all_groups) {
    if (group[0].empty() || group[1].empty()) continue;
    groups.push_back(group);
    for (const size_t side : {0, 1})
      result.jobs.at(side) += static_cast<int>(group.at(side).size());
    if (const auto times = timed(group)) timed_groups.push_back(*times);
  }
  const double error_chance = policy::impact_error_chance / comparisons;
  if (!timed_groups.empty()) judge_run_time(estimate_of(timed_groups), error_chance, result);
  constexpr std::array bad_endings{Ending::failed, Ending::timed_out, Ending::cancelled};
  for (const Ending ending : bad_endings) {
    EndingCount& count = result.endings[ending];
    count.is_more_frequent =
        chance_of_so_many(groups, ending, count) < error_chance / bad_endings.size();
    if (count.is_more_frequent) result.verdict = Impact::harm;
  }
  if (result.verdict != Impact::open) result.more_jobs.reset();
  return result;
}

}  // namespace hatmpi
