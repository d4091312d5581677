#pragma once

#include "machine/machine.hpp"

// What the site's settings leave UCX of a node's network.
namespace hatmpi {

// Whether UCX_NET_DEVICES admits a device, such as "mlx5_0:1" or "eth0".
bool ucx_may_use(const Machine& machine, const std::string& device);
// Says what UCX offers if none of that is RDMA. Nothing when that is not known.
Text lack_of_rdma_transports(const Machine& machine);
// The setting that leaves the pml in use no shared memory.
Text lack_of_shared_memory(const Machine& machine);
// What keeps MPI from the machine's fast fabric. Nothing when it can use that, or has none.
Text reason_for_tcp(const Machine& machine);

}  // namespace hatmpi
