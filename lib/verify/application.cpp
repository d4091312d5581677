#include "verify/application.hpp"

#include <cmath>

#include "support/log.hpp"
#include "verify/bundle_arms.hpp"

namespace hatmpi {
namespace {

bool names_a_launcher(const Strings& words) {
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    const std::string name = fs::path(word).filename().string();
    return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun";
  });
}

class TimedProgram : public Workload {
 public:
  TimedProgram(const Site& site, const Layout& layout, Strings words, std::vector<Arm> arms,
               int pairs)
      : site_(site),
        size_(site.job(layout.nodes, layout.densest())),
        words_(std::move(words)),
        arms_(std::move(arms)),
        pairs_(pairs) {}

  std::vector<Arm> open_arms(int round) override {
    if (round == 0) seconds_under(arms_[0]);
    return round < pairs_ ? arms_ : std::vector<Arm>{};
  }

  void run(const Arm& arm) override {
    const double seconds = seconds_under(arm);
    samples_.push_back({!arm.is_baseline, std::log(seconds)});
    log_info(fmt::format("run {} of {}, {} the bundle: {:.3f} s", samples_.size(), 2 * pairs_,
                         arm.is_baseline ? "without" : "with", seconds));
  }

  const std::vector<Sample>& samples() const { return samples_; }

 private:
  Command command_under(const Arm& arm) const {
    const Environment variables = variables_of(arm, site_.machine);
    Command command = site_.launcher.command(size_, words_, variables);
    if (names_a_launcher(words_)) {
      command.words = words_;
      for (const auto& [name, value] : variables) command.environment[name] = value;
    }
    // Loading stays out of the comparison: the shell says when it is done, and waits for the clock.
    const std::string script =
        R"([ -z "$0" ] || [ -n "${HATMPI_BUNDLE-}" ] || exit 3; echo; read -r _; exec "$@" >/dev/null)";
    command.words.insert(command.words.begin(),
                         {"/bin/sh", "-c", script, arm.bundle.script.string()});
    return arm.bundle.before(command);
  }

  double seconds_under(const Arm& arm) const {
    Child child(command_under(arm));
    if (!child.read_line(site_.deadline) && child.output_ended()) {
      child.finish(site_.deadline);
      throw RunError("the bundle did not load: {}", last_words(child.errors()));
    }
    const double start = site_.now();
    const int status = child.finish(site_.deadline);
    if (site_.seconds_left() <= 0) throw OutOfTime();
    if (status != 0) {
      throw RunError("the application exited with {} {} the bundle: {}", status,
                     arm.is_baseline ? "without" : "with", last_words(child.errors()));
    }
    return site_.now() - start;
  }

  const Site& site_;
  JobSize size_;
  Strings words_;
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
                              const Strings& words, int pairs) {
  TimedProgram program(
      site, layout, words,
      {arm_without(manifest.tuning, site.machine), arm_with(manifest, layout.ranks())}, pairs);
  run_experiment(program, site);
  if (program.samples().size() < 4) throw OutOfTime();
  return {Comparison(program.samples())};
}

}  // namespace hatmpi
