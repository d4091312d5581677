#pragma once

#include "openmpi/cell.hpp"

// A latency-bandwidth model, in units of one message's latency. Only its ratios are used.
namespace hatmpi {

double message_cost(double bytes);
// The best textbook algorithm for the pattern, with `bytes` in each rank's block.
double collective_cost(Collective pattern, int ranks, Bytes bytes);

}  // namespace hatmpi
