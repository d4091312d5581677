#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// Every RDMA port that libibverbs can open. None is a normal result.
std::vector<Port> query_verbs_ports(Strings& warnings);

}  // namespace hatmpi
