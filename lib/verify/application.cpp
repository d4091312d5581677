#include "verify/application.hpp"

#include <cmath>

#include "support/progress.hpp"
#include "verify/bundle_arms.hpp"

namespace hatmpi {
namespace {

class TimedProgram : public Workload {
 public:
  TimedProgram(ProgramRunner& runner, std::vector<Arm> arms, int pairs)
      : runner_(runner), arms_(std::move(arms)), pairs_(pairs) {}

  std::vector<Arm> open_arms(int round) override {
    if (runner_.runs() == 0) runner_.cost_under(arms_[0]);
    return round < pairs_ ? arms_ : std::vector<Arm>{};
  }

  void run(const Arm& arm) override {
    const double cost = cost_under(arm);
    samples_.push_back({!arm.is_baseline, std::log(cost)});
    log_step(fmt::format("run {} of {}, {} the bundle{}", samples_.size(), 2 * pairs_,
                         arm.is_baseline ? "without" : "with",
                         runner_.program().metric ? "" : fmt::format(": {:.3f} s", cost)));
  }

  const std::vector<Sample>& samples() const { return samples_; }

 private:
  double cost_under(const Arm& arm) {
    try {
      return runner_.cost_under(arm);
    } catch (const JobFailure& failure) {
      // A bundle that breaks a program now and then must not get another try.
      if (!arm.is_baseline) throw ProgramBroken("{}", failure.what());
      throw;
    }
  }

  ProgramRunner& runner_;
  std::vector<Arm> arms_;
  int pairs_;
  std::vector<Sample> samples_;
};

}  // namespace

std::string ProgramVerdict::sentence() const {
  const Judgement found = judgement();
  const char* meaning = found.loses()     ? "a significant loss"
                        : found.is_slower ? "a loss of less than 1%"
                        : found.gains     ? "a gain"
                                          : "no significant difference";
  return fmt::format("Speed-up {:.3f}x, 95% confidence interval {:.3f} to {:.3f}: {}.",
                     runs.speedup(), runs.low(), runs.high(), meaning);
}

ProgramVerdict verify_program(const Site& site, const Manifest& manifest, const Layout& layout,
                              ProgramRunner& runner, int pairs) {
  TimedProgram program(
      runner, {arm_without(manifest.tuning, site.machine), arm_with(manifest, layout.ranks())},
      pairs);
  run_experiment(program, site);
  if (program.samples().size() < 4) throw OutOfTime();
  return {Comparison(program.samples())};
}

}  // namespace hatmpi
