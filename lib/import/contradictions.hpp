#pragma once

#include "import/benchmark_log.hpp"

namespace hatmpi {

// Why a point-to-point log cannot be of two nodes on the machine's fabric. `is_eager` says that
// rendezvous was turned off, which alone can cost most of the bandwidth.
Text contradiction_between_nodes(const LogTable& table, Send send, bool is_eager,
                                 const Machine& machine);

}  // namespace hatmpi
