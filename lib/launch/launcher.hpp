#pragma once

#include "launch/allocation.hpp"
#include "support/names.hpp"

namespace hatmpi {

enum class LaunchProgram { mpirun, srun };
constexpr auto spellings(LaunchProgram) { return std::array{"mpirun", "srun"}; }

struct JobSize {
  int nodes = 1;
  int ranks_per_node = 1;
  // More ranks on a node than it has cores: good for checking results, useless for timing.
  bool oversubscribed = false;
  bool bound = true;

  int ranks() const { return nodes * ranks_per_node; }
};

// Builds the command line of an MPI job. Ranks are numbered node by node.
struct Launcher {
  LaunchProgram program = LaunchProgram::mpirun;
  Allocation allocation;
  Strings extra_arguments;
  Environment environment;

  // `settings` reach every rank, whatever their names.
  Command command(const JobSize& size, const Strings& application,
                  const Environment& settings = {}) const;
};

// mpirun gives these to the ranks on its own node only, unless told otherwise.
Environment ucx_variables(const Environment& environment);

}  // namespace hatmpi
