#include "timing.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "job.hpp"

namespace worker {
namespace {

// A call slower than this is steady enough to be timed once per repeat, and three times in all.
constexpr double slow_call_seconds = 2e-3;
constexpr int most_iterations = 1000;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

struct Schedule {
  int iterations = 1;
  int repeats = 1;
};

// The pilot run doubles as warm-up.
Schedule schedule_for(const Trial& trial, const Request& request, MPI_Comm comm) {
  const int repeats = request.count("repeats");
  if (const int fixed = request.count("iterations"); fixed > 0) {
    trial(std::max(fixed / 10, 1));
    return {fixed, repeats};
  }
  double seconds = reduce_max(trial(1)[0], comm);
  if (seconds < 10 * slow_call_seconds) seconds = reduce_max(median_of(trial(3)), comm);
  if (seconds > slow_call_seconds) return {1, std::min(repeats, std::max(3, repeats / 2))};
  const double target = static_cast<double>(request.number("point_us")) * 1e-6 / repeats;
  // The barrier between calls costs about as much as a small call.
  const double fitting = target / (seconds + 1e-6);
  const int iterations = static_cast<int>(std::clamp(fitting, 3.0, double{most_iterations}));
  if (iterations > 3) trial(iterations);
  return {iterations, repeats};
}

}  // namespace

std::vector<TrialResult> time_in_turns(const std::vector<Trial>& trials, const Request& request,
                                       MPI_Comm comm) {
  std::vector<Schedule> schedules;
  schedules.reserve(trials.size());
  for (const auto& trial : trials) schedules.push_back(schedule_for(trial, request, comm));
  std::vector<TrialResult> results(trials.size());
  std::vector<size_t> order(trials.size());
  std::iota(order.begin(), order.end(), 0);
  // Every rank must shuffle alike.
  std::mt19937 random(static_cast<unsigned>(request.number("bytes")));
  for (int repeat = 0; repeat < request.count("repeats"); ++repeat) {
    std::shuffle(order.begin(), order.end(), random);
    for (const size_t i : order) {
      if (repeat >= schedules[i].repeats) continue;
      std::vector<double> seconds = trials[i](schedules[i].iterations);
      reduce_max(seconds, comm);
      results[i].medians_us.push_back(std::max(median_of(seconds) * 1e6, 1e-3));
      results[i].samples += schedules[i].iterations;
    }
    if (repeat != 1 || request.count("drop") == 0) continue;
    std::vector<double> fastest;
    fastest.reserve(results.size());
    for (const auto& result : results)
      fastest.push_back(std::min(result.medians_us[0], result.medians_us[1]));
    const double limit =
        *std::min_element(fastest.begin(), fastest.end()) * request.count("drop") / 100;
    for (size_t i = 1; i < trials.size(); ++i) {
      if (fastest[i] > limit) schedules[i].repeats = 0;
    }
  }
  return results;
}

}  // namespace worker
