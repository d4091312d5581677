#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/hostfile.hpp"
#include "support/process.hpp"

namespace hatmpi {

// The nodes that we may use. Without a host list or a Slurm job, that is this node, or whatever
// mpirun's own configuration offers.
struct Allocation {
  // From a hostfile, PBS or LSF. Slurm's are left to the launcher.
  std::vector<Host> hosts;
  std::optional<std::string> slurm_job;
  int nodes = 1;
  // The smallest share of any node.
  std::optional<int> slots_per_node;
  // Slurm's CPUs, which may be cores or hardware threads, and its memory: again the smallest share.
  std::optional<int> cpus_per_node;
  std::optional<Bytes> memory_per_node;
  // PBS gives each node one slot, however many cores it grants, unless a job asks for mpiprocs.
  bool counts_only_nodes = false;

  // How many ranks fit on each node, where that is known.
  std::optional<int> room_per_node() const {
    return counts_only_nodes ? cpus_per_node : slots_per_node;
  }
  bool is_given() const { return slurm_job || !hosts.empty(); }
};

Allocation find_allocation(const Environment& environment, const std::optional<fs::path>& hostfile);
// What is left of the job's wall time, where the scheduler says.
std::optional<double> seconds_left(const Allocation& allocation, const Environment& environment);

}  // namespace hatmpi
