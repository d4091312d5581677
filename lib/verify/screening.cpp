#include "verify/screening.hpp"

#include "numerics/statistics.hpp"
#include "verify/conformance.hpp"

namespace hatmpi {
namespace {

// Of the time that starting jobs leaves, the rest is for what the first launches leave open.
constexpr double share_for_changes = 0.7;
constexpr double share_for_guards = 0.1;
// With fewer launches, more changes fit; so they are cut when merely starting them takes this much.
constexpr double most_time_starting = 0.4;
// Ending a job, and the luck of the one start that was timed.
constexpr double start_allowance = 1.3;
// After this many changes in a row that take too long, looking further only wastes time.
constexpr int most_misfits = 3;

// A trial that takes more than this share of the time for changes must be worth as much more.
constexpr double cheap_share = 0.02;

std::vector<Trial> most_valuable_first(std::vector<Trial> trials, double seconds_for_changes) {
  const double cheap = std::clamp(cheap_share * seconds_for_changes, 1e-6, 1e9);
  const auto worth = [&](const Trial& trial) {
    return trial.value / std::max(trial.seconds, cheap);
  };
  std::stable_sort(trials.begin(), trials.end(),
                   [&](const Trial& a, const Trial& b) { return worth(a) > worth(b); });
  return trials;
}

class Screener {
 public:
  explicit Screener(Launches& launches)
      : launches_(launches),
        conformance_(launches, launches.tuning().rules.assumed()),
        deadline_(launches.site().deadline) {}

  Screening run(const VerificationPlan& plan) {
    launches_.session(true);
    overhead_ = start_allowance * launches_.site().seconds_per_launch();
    result_.pairs = launches_.options().pairs;
    while (result_.pairs > 2 && 2 * result_.pairs * overhead_ > most_time_starting * seconds_left())
      --result_.pairs;
    result_.untimed = plan.untimed;
    const auto trials = most_valuable_first(plan.trials, share_for_changes * spare_per_launch());
    auto next = trials.begin();
    try {
      if (!plan.program_calls.empty())
        keep(plan.program_calls, seconds_after_retrying(plan.program_calls));
      for (; next != trials.end() && misfits_ < most_misfits && !stopped_; ++next) take(*next);
      if (!stopped_) take_guards(plan.guards);
    } catch (const OutOfTime&) {
      // What was taken so far still has its time.
    }
    for (; next != trials.end(); ++next) leave_out(*next, expected_seconds(*next));
    launches_.end();
    launches_.set_deadline(deadline_);
    result_.seconds_per_launch = overhead_ + work_;
    return result_;
  }

 private:
  double now() const { return launches_.site().now(); }
  double seconds_left() const { return deadline_ - now(); }
  // One more than are timed, for the bundle as it is finally written.
  int launches_to_come() const { return 2 * result_.pairs + 1; }
  double spare_per_launch() const { return seconds_left() / launches_to_come() - overhead_; }

  // The plan's guess, corrected by how wrong it has been so far.
  double corrected(double guess) const {
    return guess * (corrections_.empty() ? 1 : median(corrections_));
  }
  double expected_seconds(const Trial& trial) const { return corrected(trial.seconds); }

  void keep(const std::vector<Check>& checks, double seconds) {
    append(result_.checks, checks);
    work_ += seconds;
    launches_.set_deadline(deadline_ - launches_to_come() * (overhead_ + work_));
  }

  void leave_out(const Trial& trial, double seconds) {
    result_.untimed.push_back({trial.change, Obstacle::time});
    result_.missing_seconds += seconds * launches_to_come() / share_for_changes;
  }

  double seconds_for(const std::vector<Check>& checks) {
    launches_.session(true);
    const double start = now();
    for (const auto& check : checks) launches_.time(check, true);
    return now() - start;
  }

  // Nothing when the job failed or a result was wrong.
  std::optional<double> seconds_at_first_try(const std::vector<Check>& checks) {
    try {
      return seconds_for(checks);
    } catch (const JobFailure&) {
      launches_.end();
      return std::nullopt;
    }
  }

  double seconds_after_retrying(const std::vector<Check>& checks) {
    double seconds = 0;
    launches_.retrying(true, [&] { seconds = seconds_for(checks); });
    return seconds;
  }

  bool has_broken_choice(const Change& change) const {
    return std::any_of(result_.broken.begin(), result_.broken.end(), [&](const Breakage& other) {
      return std::tie(other.change.kind, other.change.collective, other.change.choice,
                      other.change.label) ==
             std::tie(change.kind, change.collective, change.choice, change.label);
    });
  }

  void take(const Trial& trial) {
    if (has_broken_choice(trial.change)) return;
    // The most valuable change may have all the time that there is.
    const double share = has_change_ ? share_for_changes : 1;
    if (work_ + expected_seconds(trial) / 2 > share * spare_per_launch())
      return leave_out(trial, expected_seconds(trial));
    const auto seconds = seconds_at_first_try(trial.checks);
    if (seconds) corrections_.push_back(*seconds / trial.seconds);
    if (seconds && work_ + *seconds > share * spare_per_launch()) {
      ++misfits_;
      return leave_out(trial, *seconds);
    }
    misfits_ = 0;
    const double call_seconds = launches_.latest_call_seconds();
    for (const auto& calls : trial.calls) {
      const Text broken = conformance_.broken_call(calls, call_seconds);
      if (!broken) continue;
      result_.broken.push_back({trial.change, *broken});
      stopped_ = affects_others(launches_.tuning(), trial.change);
      // The call may have damaged the job's memory.
      return launches_.end();
    }
    has_change_ = true;
    keep(trial.checks, seconds ? *seconds : seconds_after_retrying(trial.checks));
  }

  // Small sizes first, as far as their share of the time goes.
  void take_guards(const std::vector<Check>& guards) {
    const double for_all = share_for_guards * spare_per_launch();
    const double each = for_all / static_cast<double>(guards.size());
    for (const auto& guard : guards) {
      Check kept = guard;
      kept.sizes.clear();
      double seconds = 0;
      double latest = 0;
      for (const Bytes bytes : guard.sizes) {
        Check single = guard;
        single.sizes = {bytes};
        // Rules may cover all the small sizes, so even the first can be slow.
        const double expected =
            kept.sizes.empty()
                ? corrected(guessed_seconds(single, launches_.site().machine,
                                            launches_.options().plan.pace))
                : latest * static_cast<double>(bytes) / static_cast<double>(kept.sizes.back());
        if (seconds + expected > (kept.sizes.empty() ? for_all : each)) break;
        latest = seconds_after_retrying({single});
        if (latest > for_all) break;
        seconds += latest;
        kept.sizes.push_back(bytes);
      }
      if (!kept.sizes.empty()) keep({kept}, seconds);
    }
  }

  Launches& launches_;
  Conformance conformance_;
  double deadline_;
  Screening result_;
  // Per launch: starting it, and timing what was kept.
  double overhead_ = 0;
  double work_ = 0;
  // Per trial that was timed, its real cost over the guess.
  std::vector<double> corrections_;
  int misfits_ = 0;
  bool stopped_ = false;
  bool has_change_ = false;
};

}  // namespace

Screening screen(Launches& launches, const VerificationPlan& plan) {
  return Screener(launches).run(plan);
}

}  // namespace hatmpi
