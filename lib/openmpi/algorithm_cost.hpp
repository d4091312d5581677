#pragma once

#include "openmpi/choice.hpp"
#include "transfer/round_costs.hpp"

namespace hatmpi {

// Whether the choice is an algorithm of tuned that has a cost model.
bool has_cost(Collective collective, const Choice& choice);
// Microseconds for one call, from the rounds and bytes of a tuned algorithm, fall-backs included.
// Without a cost model it is a guess that is the same for every algorithm, good only for planning
// how long a measurement takes.
double cost_us(const RoundCosts& rounds, Collective collective, const Choice& choice, Bytes bytes);
// The same for tuned's built-in choice.
double builtin_cost_us(const RoundCosts& rounds, Collective collective, double bytes);

}  // namespace hatmpi
