#include "measure/experiment.hpp"

#include "measure/live.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// A run can take this much longer than the one before it.
constexpr double run_allowance = 1.2;

class Rounds {
 public:
  Rounds(Workload& workload, const Site& site, double seconds_to_keep)
      : workload_(workload), site_(site), seconds_to_keep_(seconds_to_keep) {}

  void run() {
    for (;; ++round_) {
      std::vector<Arm> arms = workload_.open_arms(round_);
      if (arms.empty()) return;
      const bool baseline_leads = round_ % 2 == 0;
      if (baseline_leads) time(arms[0]);
      const double seconds = site_.seconds_left() + (baseline_leads ? seconds_each_ : 0);
      const int rounds_needed = std::max(policy::rounds_to_win - round_, 1);
      while (arms.size() > 2 &&
             seconds_each_ * rounds_needed * static_cast<double>(arms.size()) > seconds)
        arms.pop_back();
      if (baseline_leads)
        arms.erase(arms.begin());
      else
        std::reverse(arms.begin(), arms.end());
      for (const auto& arm : arms) time(arm);
    }
  }

 private:
  void time(const Arm& arm) {
    // Stopping here saves a launch that the deadline would cut short.
    const double needed =
        round_ < 2 ? seconds_each_ : run_allowance * seconds_each_ + seconds_to_keep_;
    if (needed > site_.seconds_left()) throw OutOfTime();
    const double start = site_.now();
    run_arm(workload_, arm);
    seconds_each_ = site_.now() - start;
  }

  Workload& workload_;
  const Site& site_;
  double seconds_to_keep_;
  int round_ = 0;
  // What the latest run took.
  double seconds_each_ = 0;
};

}  // namespace

Environment variables_of(const Arm& arm, const Machine& machine) {
  Environment variables = arm.variables;
  if (arm.bundle.script.empty()) variables.merge(without_installed_bundle(machine));
  return variables;
}

std::unique_ptr<Session> launch(const Site& site, const JobSize& size, const Arm& arm) {
  return site.launch(size, variables_of(arm, site.machine), arm.bundle);
}

void run_arm(Workload& workload, const Arm& arm) {
  try {
    with_retries([&] { workload.run(arm); }, policy::launch_attempts);
  } catch (const JobFailure& failure) {
    workload.give_up(arm, failure);
  }
}

bool run_experiment(Workload& workload, const Site& site, double seconds_to_keep) {
  try {
    Rounds(workload, site, seconds_to_keep).run();
    return true;
  } catch (const OutOfTime&) {
    return false;
  }
}

}  // namespace hatmpi
