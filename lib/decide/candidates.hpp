#pragma once

#include "machine/machine.hpp"
#include "openmpi/cell.hpp"

namespace hatmpi {

// Whether a bundle can hand size ranges to UCC or take them away. That takes a UCC variable on
// every rank, and only Open MPI 5 forwards one whatever the user's own flags are.
bool can_steer_ucc(const Machine& machine, Collective collective);

// Every choice on this machine that runs as named in the cell, the default first.
std::vector<Choice> measurable_choices(const Machine& machine, const Cell& cell);
// Whether a bundle may hold the choice for the cell.
bool is_eligible(const Machine& machine, const Cell& cell, const Choice& choice,
                 bool assume_commutative);

// Powers of two from one element up to the limit; for Barrier, just zero.
std::vector<Bytes> size_grid(Collective collective, Bytes max_bytes);

// What runs where hcoll gives up a collective and no rule applies.
Choice choice_without_hcoll(Machine machine, const Cell& cell);

}  // namespace hatmpi
