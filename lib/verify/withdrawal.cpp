#include "verify/withdrawal.hpp"

#include <cmath>
#include <set>

#include "decide/race_result.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "verify/application.hpp"
#include "verify/culprit.hpp"
#include "verify/trial_bundle.hpp"

namespace hatmpi {
namespace {

// Over the checks on which each must gain.
std::map<Change, double> speedups_in(const Timings& timings) {
  std::map<Change, std::vector<double>> gains;
  for (const auto& result : timings.results) {
    if (result.check.must_gain())
      gains[*result.check.change].push_back(std::log(result.comparison.speedup()));
  }
  std::map<Change, double> speedups;
  for (const auto& [change, each] : gains) speedups[change] = std::exp(mean(each));
  return speedups;
}

class WithdrawalRounds {
 public:
  WithdrawalRounds(const Site& site, Manifest& manifest, const VerifyOptions& options,
                   const OnWithdrawal& on_withdrawal)
      : site_(site),
        home_(manifest.home),
        tuning_(manifest.tuning),
        options_(options),
        on_withdrawal_(on_withdrawal) {}

  WithdrawalResult run() {
    std::optional<Verdict> verdict;
    try {
      for (int i = 0; i < policy::most_withdrawal_rounds && !verdict && tuning_.changes_anything();
           ++i)
        verdict = round();
      if (!verdict)
        set_aside(not_yet_passed(changes_in(tuning_)), "losses kept appearing in verification");
    } catch (const BundleFault& fault) {
      verdict = Verdict{fault.faults};
    } catch (const ProgramBroken& failure) {
      verdict = Verdict{{failure.what()}};
    } catch (const OutOfTime&) {
      ran_out_of_time_ = true;
      set_aside(not_yet_passed(changes_in(tuning_)), "there was no time to verify them");
    }
    if (!verdict) verdict.emplace().caveats = caveats_about(changes_in(tuning_));
    verdict->record_in(tuning_);
    return {*verdict, ran_out_of_time_};
  }

 private:
  // What passed a finished round stays, even if there is no time to repeat that after a withdrawal.
  void remember_passes(const Timings& timings) {
    std::map<Change, bool> passes;
    for (const auto& result : timings.results) {
      if (!result.check.change) continue;
      const bool gains = !result.check.must_gain() || result.comparison.speedup() >= 1;
      bool& all = passes.try_emplace(*result.check.change, true).first->second;
      all = all && !may_lose(result) && gains;
    }
    passed_.clear();
    // Without hcoll, each withdrawal leaves sizes that no round has timed.
    for (const auto& [change, all] : passes) {
      if (all && !tuning_.displaces_hcoll()) passed_.insert(change);
    }
  }

  std::vector<Change> not_yet_passed(std::vector<Change> changes) const {
    std::erase_if(changes, [&](const Change& change) { return passed_.contains(change); });
    return changes;
  }

  static Strings caveats_about(const std::vector<Change>& not_timed_again) {
    if (not_timed_again.empty()) return {};
    return {fmt::format(
        "{} passed beside one that was then withdrawn, and {} not timed again without "
        "it; 'hatmpi verify' would settle that.",
        quantity(not_timed_again.size(), "change"), not_timed_again.size() == 1 ? "was" : "were")};
  }

  void note(std::string text) {
    log_warning(text);
    tuning_.notes.push_back(std::move(text));
  }

  void reject(const Withdrawal& withdrawal, const std::string& finding) {
    on_withdrawal_(found_in(tuning_, withdrawal));
    withdraw_after(finding, withdrawal, tuning_);
    log_warning(tuning_.notes.back());
  }

  void reject(const Change& change, const std::string& subject, double speedup) {
    reject({change, speedup}, fmt::format("a loss ({}: {:.2f}x)", subject, speedup));
  }

  // Nothing is known against these, so the dataset does not remember them.
  void set_aside(const std::vector<Change>& changes, const std::string& why) {
    for (const auto& change : changes) withdraw(tuning_, change, Reason::not_verified);
    if (!changes.empty())
      note(fmt::format("{} went back to the default, because {}",
                       quantity(changes.size(), "change"), why));
  }

  void set_aside(const std::vector<Untimed>& untimed) {
    constexpr std::array reasons{
        "there was no time to verify them", "they are for sizes beyond --max-bytes",
        "their buffers do not fit --max-memory", "they need more ranks or nodes than this run had",
        "another component outranks tuned, so they would not be in force"};
    for (const auto& [obstacle, changes] : by_obstacle(untimed)) {
      set_aside(not_yet_passed(changes), reasons.at(static_cast<size_t>(obstacle)));
      ran_out_of_time_ = ran_out_of_time_ || obstacle == Obstacle::time;
    }
  }

  // Nothing when it has to start over.
  std::optional<Verdict> round() {
    set_aside(plan_verification(tuning_, options_.layout, options_.plan).untimed);
    if (!tuning_.changes_anything()) return std::nullopt;
    const auto screening = screen_tuning();
    if (!screening || !tuning_.changes_anything()) return std::nullopt;
    const auto replayed = time_replays();
    if (!replayed) return std::nullopt;
    Verdict verdict = time_tuning(*screening);
    for (const auto& [name, comparison] : *replayed)
      verdict.timings.programs.insert_or_assign(name, comparison);
    remember_passes(verdict.timings);
    if (reject_wide_losses(verdict.timings) || reject_programs_loss(verdict.timings) ||
        reject_overall_loss(verdict.timings) || drop_costly_components(verdict.timings) ||
        drop_idle_settings(verdict.timings))
      return std::nullopt;
    if (!drop_possible_losses(verdict.timings)) return verdict;
    if (!tuning_.changes_anything()) return std::nullopt;
    prove_in_force(verdict);
    return verdict;
  }

  std::optional<Screening> screen_tuning() {
    const TrialBundle trial(tuning_, home_, "trial");
    Launches launches(site_, trial.manifest, options_);
    Screening screening =
        screen(launches, plan_verification(tuning_, options_.layout, options_.plan));
    for (const auto& breakage : screening.broken) reject(breakage.withdrawal(), breakage.finding());
    const Tuning& screened = trial.manifest.tuning;
    if (!screening.broken.empty() && affects_others(screened, screening.broken.back().change))
      return std::nullopt;
    set_aside(screening.untimed);
    // Whatever loses its rule now runs without hcoll, and needs checks of its own.
    if (screened.displaces_hcoll() && !screening.untimed.empty()) return std::nullopt;
    // The checks of whatever rested on a launch-time setting no longer hold.
    if (screened.settings().size() != tuning_.settings().size()) return std::nullopt;
    std::erase_if(screening.checks, [&](const Check& check) { return is_withdrawn(check); });
    screening.broken.clear();
    return screening;
  }

  Verdict time_tuning(const Screening& screening) {
    const TrialBundle trial(tuning_, home_, "trial");
    Launches launches(site_, trial.manifest, options_);
    Timings timings = time_checks(launches, screening, true);
    Verdict verdict = verdict_after(screening, launches);
    verdict.timings = std::move(timings);
    std::vector<Change> not_timed_again;
    for (const auto& untimed : std::exchange(verdict.untimed, {})) {
      if (contains(changes_in(tuning_), untimed.change)) not_timed_again.push_back(untimed.change);
    }
    append(verdict.caveats, caveats_about(not_timed_again));
    return verdict;
  }

  bool is_withdrawn(const Check& check) const {
    if (!check.change) return false;
    if (check.change->kind != ChangeKind::rule)
      return !contains(changes_in(tuning_), *check.change);
    const Change& rule = *check.change;
    return tuning_.decision_for(rule.collective, rule.min_ranks, rule.from_bytes).choice !=
           rule.choice;
  }

  static bool may_lose(const CheckResult& result) {
    return result.check.must_gain()
               ? result.outcome >= CheckOutcome::suspect || shows_loss(result.comparison)
               : result.is_loss();
  }

  void drop(const CheckResult& result) {
    if (shows_loss(result.comparison))
      return reject(*result.check.change, result.check.subject, result.comparison.speedup());
    withdraw(tuning_, *result.check.change, Reason::not_verified);
    note(fmt::format(
        "verification could not rule out a loss ({}: {:.2f}x), so {} went back to the "
        "default",
        result.check.subject, result.comparison.speedup(), describe(*result.check.change)));
  }

  // One such cause shows in many checks, so the first goes alone and the next round tells whether
  // it was the only one.
  bool reject_wide_losses(Timings& timings) {
    const Tuning before = tuning_;
    for (const bool rules : {false, true}) {
      std::set<Change> dropped;
      for (const auto& result : timings.results) {
        const auto& change = result.check.change;
        if (!change || (change->kind == ChangeKind::rule) != rules || !may_lose(result) ||
            !affects_others(before, *change) || !dropped.insert(*change).second)
          continue;
        drop(result);
      }
      if (!dropped.empty()) return true;
    }
    return std::any_of(timings.results.begin(), timings.results.end(), [&](CheckResult& result) {
      return !result.check.change && may_lose(result) && remove_cause_of(result);
    });
  }

  // Nothing when one of them was slower, and its cause is now withdrawn.
  std::optional<std::map<std::string, Comparison>> time_replays() {
    std::map<std::string, Comparison> comparisons;
    for (const auto& [name, replay] : options_.replays) {
      log_step("replaying " + name);
      ProgramRunner runner = replay.runner_on(site_);
      const TrialBundle trial(tuning_, home_, "trial");
      Comparison runs =
          verify_program(site_, trial.manifest, replay.layout, runner, options_.pairs).runs;
      const Symptom symptom = symptom_of(tuning_, name, replay, runner, site_.machine);
      if ((shows_loss(runs) || judge(runs, policy::single_check).seems_slow) &&
          remove_cause_of(symptom, symptom.name, runs))
        return std::nullopt;
      comparisons.emplace(name, runs);
    }
    return comparisons;
  }

  // False when fresh launches clear it, which then stand for it.
  bool remove_cause_of(const Symptom& symptom, const std::string& subject, Comparison& loss) {
    // If the time runs out meanwhile, none of them may stay.
    const std::set<Change> passed = passed_;
    for (const auto& change : symptom.suspects) passed_.erase(change);
    const Inquiry inquiry = find_culprit(site_, {tuning_, home_}, options_, symptom);
    passed_ = passed;
    if (!inquiry.recurs) {
      loss = inquiry.with_all;
      return false;
    }
    for (const auto& change : inquiry.culprit) reject(change, subject, loss.speedup());
    if (inquiry.culprit.empty()) {
      set_aside(
          symptom.suspects,
          fmt::format(
              "something got slower ({}: {:.2f}x), and no single one was found to be the cause",
              subject, loss.speedup()));
    }
    return true;
  }

  // For a call that no change aims at.
  bool remove_cause_of(CheckResult& loss) {
    if (remove_cause_of(symptom_of(tuning_, loss.check), loss.check.subject, loss.comparison))
      return true;
    loss = {loss.check, loss.comparison};
    return false;
  }

  // The call that costs the program most stands for its loss.
  bool reject_programs_loss(Timings& timings) {
    for (const auto& [name, comparison] : timings.programs) {
      if (!shows_loss(comparison)) continue;
      const auto cost = [&program = name](const CheckResult& result) {
        const auto& call = result.check.call;
        return call && call->program == program
                   ? call->share * (1 / result.comparison.speedup() - 1)
                   : -1;
      };
      passed_.clear();
      remove_cause_of(
          *std::max_element(timings.results.begin(), timings.results.end(),
                            [&](const auto& a, const auto& b) { return cost(a) < cost(b); }));
      return true;
    }
    return false;
  }

  bool drop_costly_components(const Timings& timings) {
    if (timings.costs.empty()) return false;
    const std::map<Change, double> speedups = speedups_in(timings);
    std::vector<Change> costly = changes_in(tuning_);
    std::erase_if(costly, [&](const Change& change) {
      // One that no check asks to gain has nothing to set against its cost.
      const double speedup = speedups.contains(change) ? speedups.at(change) : 1;
      return !brings_a_component(tuning_, change) ||
             is_worth_an_overhead(change.setting, speedup, !tuning_.calls.empty());
    });
    set_aside(costly, "their gain is not worth their cost: " + join(timings.costs, "; "));
    return !costly.empty();
  }

  // A setting reaches every job, so it stays only if fresh launches show its gain again.
  bool drop_idle_settings(const Timings& timings) {
    std::vector<Change> idle;
    for (const auto& [change, speedup] : speedups_in(timings)) {
      if (change.kind == ChangeKind::launch && speedup < policy::least_promising_speedup)
        idle.push_back(change);
    }
    set_aside(idle, "their gain did not show again in verification");
    return !idle.empty();
  }

  // Picking by the estimates would flatter the rest, so that is timed afresh.
  bool reject_overall_loss(const Timings& timings) {
    if (!timings.overall || !shows_loss(*timings.overall)) return false;
    for (const auto& result : timings.results) {
      if (result.check.must_gain() && result.comparison.speedup() < 1 &&
          !is_withdrawn(result.check))
        drop(result);
    }
    return true;
  }

  // The overall figure still counts those that did not certainly lose, so it errs on the low side.
  bool drop_possible_losses(Timings& timings) {
    for (const auto& result : timings.results) {
      if (may_lose(result) && !is_withdrawn(result.check)) drop(result);
    }
    return std::erase_if(timings.results,
                         [&](const CheckResult& result) { return is_withdrawn(result.check); }) > 0;
  }

  void prove_in_force(Verdict& verdict) {
    std::vector<Check> checks;
    for (const auto& result : verdict.timings.results) {
      if (result.check.must_gain()) checks.push_back(result.check);
    }
    const TrialBundle trial(tuning_, home_, "trial");
    Launches launches(site_, trial.manifest, options_);
    try {
      launches.retrying(true, [&] { launches.time_in_fresh_job(checks, true); });
    } catch (const OutOfTime&) {
      verdict.caveats.emplace_back(
          "There was no time to launch the bundle after the last withdrawal; 'hatmpi verify' would "
          "settle that.");
    }
  }

  const Site& site_;
  fs::path home_;
  Tuning& tuning_;
  const VerifyOptions& options_;
  const OnWithdrawal& on_withdrawal_;
  std::set<Change> passed_;
  bool ran_out_of_time_ = false;
};

}  // namespace

void withdraw_after(const std::string& finding, const Withdrawal& withdrawal, Tuning& tuning) {
  withdraw(tuning, withdrawal);
  tuning.notes.push_back(fmt::format("verification found {}, so {} went back to the default",
                                     finding, describe(withdrawal.change)));
}

WithdrawalResult verify_and_withdraw(const Site& site, Manifest& manifest,
                                     const VerifyOptions& options,
                                     const OnWithdrawal& on_withdrawal) {
  return WithdrawalRounds(site, manifest, options, on_withdrawal).run();
}

}  // namespace hatmpi
