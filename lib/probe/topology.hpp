#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// CPU, caches, memory, GPUs, and RDMA devices with their PCIe links, as hwloc sees them.
Machine probe_topology();
// The same from the <topology> element of a saved `lstopo --of xml`.
Machine read_topology(const std::string& xml, const std::string& source);
// Cores that this process's cgroup allows.
int usable_cores();

}  // namespace hatmpi
