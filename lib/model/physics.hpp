#pragma once

#include "machine/machine.hpp"
#include "transfer/transfer_cost.hpp"

namespace hatmpi {

// The natural log of each factor; all zero is the textbook.
using LogFactors = std::array<double, spellings(Constant{}).size()>;

// Textbook constants for the machine, scaled by the factors.
Physics physics_of(const Machine& machine, const LogFactors& factors = {});

}  // namespace hatmpi
