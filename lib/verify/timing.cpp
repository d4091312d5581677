#include "verify/timing.hpp"

#include <numeric>

#include "policy/policy.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

class Timer {
 public:
  Timer(Launches& launches, const Screening& screening, bool withdrawing)
      : launches_(launches),
        screening_(screening),
        withdrawing_(withdrawing),
        samples_(screening.checks.size()),
        launch_seconds_(screening.seconds_per_launch) {}

  Timings run() {
    std::vector<size_t> open(screening_.checks.size());
    std::iota(open.begin(), open.end(), size_t{0});
    for (int look = 0; look < policy::most_looks && !open.empty() && !timings_.cut_short; ++look) {
      launch_until(2 * screening_.pairs << look, open);
      if (timings_.launches < 4) throw OutOfTime();
      timings_.results = judge_checks(screening_.checks, samples_);
      timings_.overall = compare_overall(timings_.results, samples_, withdrawing_);
      open = still_open(look);
    }
    timings_.cut_short = timings_.cut_short && !open.empty();
    return timings_;
  }

 private:
  std::vector<size_t> still_open(int look) const {
    const auto& results = timings_.results;
    // The last look takes as long as all before it, so only a seeming loss gets it.
    const bool last = look + 2 >= policy::most_looks;
    const bool overall_open = timings_.overall && !is_settled(*timings_.overall) && !last;
    std::vector<size_t> open;
    for (size_t i = 0; i < results.size(); ++i) {
      const auto& [check, comparison, outcome] = results[i];
      // Whatever caused such a loss distorts the other timings too.
      if (outcome == CheckOutcome::loses &&
          (!check.change || affects_others(launches_.tuning(), *check.change)))
        return {};
      if (outcome == CheckOutcome::suspect || (outcome == CheckOutcome::imprecise && !last) ||
          (check.change && overall_open))
        open.push_back(i);
    }
    return open;
  }

  void launch_until(int wanted, const std::vector<size_t>& open) {
    log_info(fmt::format("verifying {} check(s) in {} launches", open.size(),
                         wanted - timings_.launches));
    std::vector<Check> checks;
    for (const size_t i : open) checks.push_back(screening_.checks[i]);
    const Site& site = launches_.site();
    for (; timings_.launches < wanted; ++timings_.launches) {
      const double start = site.now();
      const double kept =
          withdrawing_ && timings_.launches >= 4 ? screening_.seconds_per_launch : 0;
      timings_.cut_short =
          timings_.launches >= 4 && 1.2 * launch_seconds_ + kept > site.seconds_left();
      if (timings_.cut_short) return;
      try {
        const auto taken = time_once(launches_, checks, launch_has_bundle(timings_.launches));
        for (size_t i = 0; i < open.size(); ++i) samples_[open[i]][timings_.launches] = taken[i];
      } catch (const OutOfTime&) {
        timings_.cut_short = true;
        return launches_.end();
      }
      launch_seconds_ = site.now() - start;
    }
  }

  Launches& launches_;
  const Screening& screening_;
  bool withdrawing_;
  std::vector<Samples> samples_;
  double launch_seconds_;
  Timings timings_;
};

}  // namespace

std::vector<Sample> time_once(Launches& launches, const std::vector<Check>& checks,
                              bool with_bundle) {
  std::vector<Sample> samples;
  launches.with_retries(with_bundle, [&] {
    samples.clear();
    for (const auto& check : checks) samples.push_back(launches.time(check, with_bundle));
  });
  launches.end();
  return samples;
}

Timings time_checks(Launches& launches, const Screening& screening, bool withdrawing) {
  return Timer(launches, screening, withdrawing).run();
}

}  // namespace hatmpi
