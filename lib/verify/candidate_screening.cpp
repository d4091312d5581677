#include "verify/candidate_screening.hpp"

#include <deque>

#include "support/log.hpp"
#include "support/progress.hpp"
#include "verify/program_checks.hpp"
#include "verify/trial_bundle.hpp"

namespace hatmpi {
namespace {

constexpr int screening_rounds = 2;

class CallsUnderCandidates : public Workload {
 public:
  CallsUnderCandidates(const Site& site, std::vector<Candidate>& candidates, const fs::path& home,
                       const VerifyOptions& options)
      : candidates_(candidates),
        checks_(program_checks(candidates.at(0).tuning, options.layout, options.plan)) {
    for (const auto& candidate : candidates) {
      bundles_.emplace_back(candidate.tuning, home, fmt::format("candidate-{}", bundles_.size()));
      launches_.emplace_back(site, bundles_.back().manifest, options);
    }
  }

  std::vector<Arm> open_arms(int round) override {
    if (round == screening_rounds) return {};
    std::vector<Arm> arms{{default_label, true}};
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (!candidates_[i].barred) arms.push_back({std::to_string(i)});
    }
    return arms;
  }

  // The best of the launches counts, as the luck of one is larger than most gains.
  void run(const Arm& arm) override {
    const size_t index = arm.is_baseline ? 0 : std::stoul(arm.label);
    try {
      const auto samples = launches_[index].time_in_fresh_job(checks_, !arm.is_baseline);
      auto& best = best_[arm.label];
      best.resize(samples.size(), no_deadline);
      for (size_t i = 0; i < samples.size(); ++i) best[i] = std::min(best[i], samples[i].log_time);
    } catch (const BundleFault& fault) {
      bar(index, fault.what());
    } catch (const JobFailure&) {
      throw;
    } catch (const RunError& error) {
      // Such as a candidate under which MPI falls back to TCP.
      if (arm.is_baseline) throw;
      bar(index, error.what());
    }
  }

  void give_up(const Arm& arm, const JobFailure& failure) override {
    if (arm.is_baseline) throw failure;
    bar(std::stoul(arm.label), failure.what());
  }

  void record_speedups() {
    std::vector<ProgramCall> calls;
    for (const auto& check : checks_) calls.push_back(check.call.value());
    for (const auto& [label, times] : best_) {
      if (label != default_label)
        candidates_[std::stoul(label)].speedup =
            1 / relative_run_time(calls, best_.at(default_label), times);
    }
  }

 private:
  void bar(size_t index, const std::string& why) {
    launches_[index].end();
    candidates_[index].barred = why;
    log_warning(fmt::format("{} is barred: {}", candidates_[index].label, why));
  }

  std::vector<Candidate>& candidates_;
  std::vector<Check> checks_;
  std::deque<TrialBundle> bundles_;
  std::deque<Launches> launches_;
  // By arm, each call's log time.
  std::map<std::string, std::vector<double>> best_;
};

}  // namespace

void estimate_with_worker(const Site& site, std::vector<Candidate>& candidates,
                          const fs::path& home, const VerifyOptions& options) {
  if (candidates.empty()) return;
  log_step(fmt::format("timing the program's calls under {} candidates", candidates.size()));
  CallsUnderCandidates calls(site, candidates, home, options);
  run_experiment(calls, site);
  calls.record_speedups();
}

Text fault_with_worker(const Site& site, const Tuning& tuning, const fs::path& home,
                       const VerifyOptions& options) {
  const TrialBundle trial(tuning, home, "trial");
  Launches launches(site, trial.manifest, options);
  Conformance conformance(launches, tuning.rules.assumed());
  try {
    launches.session(true);
    for (const auto& [change, value, checks, calls, seconds] :
         plan_verification(tuning, options.layout, options.plan).trials) {
      const Check& check = checks.at(0);
      launches.retrying(true, [&] { launches.time(check, true); });
      for (const auto& legal : calls) {
        if (const Text broken = conformance.broken_call(legal, launches.latest_call_seconds()))
          return "it breaks a legal call: " + *broken;
      }
    }
  } catch (const BundleFault& fault) {
    return fault.what();
  }
  return std::nullopt;
}

}  // namespace hatmpi
