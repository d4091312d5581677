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
  // More than one spreads a sparse layout over the node, as the threads of a hybrid job do.
  int cores_per_rank = 1;
  int cpus_per_core = 1;
  // As a user's job is, without any flag for mapping or binding.
  bool is_placed_by_site = false;

  int ranks() const { return nodes * ranks_per_node; }
};

// The cores of each node.
struct NodeCores {
  int count = 1;
  int sockets = 1;
  // As Slurm counts them: one at some sites, and each hardware thread at others.
  int cpus_per_core = 1;
  // Those that are kept from us, in whichever sockets.
  int withheld = 0;

  // The most that each rank can have without any reaching into a second socket, which mpirun 5
  // refuses.
  int per_rank(int ranks_per_node) const;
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

// How long a healthy job may take to start.
inline double seconds_to_start(int nodes) { return 60 + nodes / 20.0; }

// Those of UCX, UCC and hcoll. mpirun gives them to the ranks on its own node only, unless told
// otherwise.
Environment library_variables(const Environment& environment);

}  // namespace hatmpi
