#pragma once

#include "model/transfer_cost.hpp"
#include "openmpi/choice.hpp"

namespace hatmpi {

// Microseconds for one call, from the rounds and bytes of a tuned algorithm, fall-backs included.
double cost_us(const Physics& physics, const Cell& cell, const Choice& choice);

}  // namespace hatmpi
