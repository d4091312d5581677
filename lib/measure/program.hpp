#pragma once

#include "measure/experiment.hpp"
#include "measure/metric.hpp"
#include "openmpi/cell.hpp"

namespace hatmpi {

struct Program {
  // Those that name no launcher are launched on the layout.
  Strings words;
  // Without one, the wall time of the whole command counts.
  std::optional<Metric> metric = {};

  bool names_a_launcher() const;
};

// Runs a user's program, without input and with its output unseen.
class ProgramRunner {
 public:
  ProgramRunner(const Site& site, const Layout& layout, Program program)
      : site_(site),
        size_(site.job(layout.nodes, layout.densest())),
        program_(std::move(program)) {}

  Command command_under(const Arm& arm) const;
  // Its seconds, or the cost by its metric. Throws OutOfTime, and JobFailure when it fails, prints
  // no figure, or takes so much longer than any run of the baseline that it counts as hung.
  double cost_of(const Command& command, const Arm& arm);
  double cost_under(const Arm& arm) { return cost_of(command_under(arm), arm); }

  const Program& program() const { return program_; }
  int runs() const { return runs_; }
  double baseline_seconds() const { return baseline_seconds_; }

 private:
  const Site& site_;
  JobSize size_;
  Program program_;
  int runs_ = 0;
  // The longest so far.
  double baseline_seconds_ = 0;
};

}  // namespace hatmpi
