#include "verify/timing.hpp"

#include <cmath>
#include <numeric>

#include "policy/policy.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

class TimedChecks : public Workload {
 public:
  TimedChecks(Launches& launches, const Screening& screening, bool withdrawing)
      : launches_(launches),
        screening_(screening),
        withdrawing_(withdrawing),
        samples_(screening.checks.size()),
        open_(screening.checks.size()) {
    std::iota(open_.begin(), open_.end(), size_t{0});
  }

  std::vector<Arm> open_arms(int round) override {
    const bool is_due = round == screening_.pairs << looks_;
    if (is_due) look();
    if (open_.empty() || looks_ == policy::most_looks) return {};
    if (is_due || round == 0)
      log_step(fmt::format("verifying {} in {} launches", quantity(open_.size(), "check"),
                           2 * ((screening_.pairs << looks_) - round)));
    return {launches_.arm(false), launches_.arm(true)};
  }

  void run(const Arm& arm) override {
    std::vector<Check> checks;
    for (const size_t i : open_) checks.push_back(screening_.checks[i]);
    const auto taken = launches_.time_in_fresh_job(checks, !arm.is_baseline);
    for (size_t i = 0; i < open_.size(); ++i) samples_[open_[i]][timings_.launches] = taken[i];
    ++timings_.launches;
  }

  void give_up(const Arm& arm, const JobFailure& failure) override {
    launches_.give_up(!arm.is_baseline, failure);
  }

  Timings timings(bool had_time) {
    if (timings_.launches < 4) throw OutOfTime();
    if (!had_time) look();
    timings_.cut_short = !had_time && !open_.empty();
    return timings_;
  }

 private:
  void look() {
    timings_.results = judge_checks(screening_.checks, samples_);
    timings_.overall = compare_overall(timings_.results, samples_, withdrawing_);
    timings_.programs = compare_programs(timings_.results, samples_);
    timings_.costs.clear();
    for (size_t i = 0; i < samples_.size(); ++i) {
      const auto& [check, comparison, outcome] = timings_.results[i];
      if (check.kind != CheckKind::overhead || outcome != CheckOutcome::loses) continue;
      const double usual_ms = std::exp(usual_log_time(samples_[i])) / 1e3;
      timings_.costs.push_back(fmt::format(
          "with the bundle, {} takes {:g} ms instead of {:g} ms", check.subject,
          round_to_digits(usual_ms / comparison.speedup(), 3), round_to_digits(usual_ms, 3)));
    }
    open_ = still_open();
    ++looks_;
  }

  std::vector<size_t> still_open() const {
    const auto& results = timings_.results;
    // The last look takes as long as all before it, so only a seeming loss gets it.
    const bool last = looks_ + 2 >= policy::most_looks;
    const bool overall_open = timings_.overall && !is_settled(*timings_.overall) && !last;
    std::vector<size_t> open;
    for (size_t i = 0; i < results.size(); ++i) {
      const auto& [check, comparison, outcome] = results[i];
      // Whatever caused such a loss distorts the other timings too.
      if (results[i].is_loss() &&
          (!check.change || affects_others(launches_.tuning(), *check.change)))
        return {};
      if (outcome == CheckOutcome::suspect || (outcome == CheckOutcome::imprecise && !last) ||
          (overall_open &&
           (timings_.programs.empty() ? check.must_gain() : check.call.has_value())))
        open.push_back(i);
    }
    return open;
  }

  Launches& launches_;
  const Screening& screening_;
  bool withdrawing_;
  std::vector<Samples> samples_;
  std::vector<size_t> open_;
  int looks_ = 0;
  Timings timings_;
};

}  // namespace

Timings time_checks(Launches& launches, const Screening& screening, bool withdrawing) {
  TimedChecks checks(launches, screening, withdrawing);
  const bool had_time =
      run_experiment(checks, launches.site(), withdrawing ? screening.seconds_per_launch : 0);
  launches.end();
  return checks.timings(had_time);
}

}  // namespace hatmpi
