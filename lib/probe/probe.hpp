#pragma once

#include "machine/machine.hpp"
#include "support/process.hpp"

namespace hatmpi {

struct Probe {
  Machine machine;
  // What would spoil tuning, besides the machine's findings.
  Strings warnings;
  // False when it cannot even lock the memory for its queues.
  bool can_run_mpi = true;
  // Those that this job may use. Zero when unknown.
  int usable_cores = 0;
};

// This node, with the Open MPI on the environment's PATH and the UCX that it loads.
Probe probe_this_node(const Environment& environment);
// UCX and Open MPI variables that are set, and so become part of the default.
Strings override_warnings(const Environment& environment);
// Slurm is present, there is no allocation, and the node has no RDMA port.
bool looks_like_login_node(const Machine& machine, const Environment& environment);
std::string host_name();

}  // namespace hatmpi
