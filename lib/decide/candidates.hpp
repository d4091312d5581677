#pragma once

#include "machine/machine.hpp"
#include "openmpi/assumptions.hpp"
#include "openmpi/cell.hpp"

namespace hatmpi {

// Whether a variable of UCC or hcoll, on which all ranks must agree, is sure to reach them. On Open
// MPI 4.1 it travels in mpirun's launch agent, which a user can replace on the command line.
bool can_rely_on_forwarding(const Machine& machine, const Assumptions& assumed);
// Whether a bundle can hand size ranges to UCC or take them away.
bool can_steer_ucc(const Machine& machine, Collective collective);

// Every choice on this machine that runs as named in the cell, the default first.
std::vector<Choice> measurable_choices(const Machine& machine, const Cell& cell);
// What the choice itself asks of a program, however it is delivered.
Assumptions assumptions_of(const Machine& machine, const Cell& cell, const Choice& choice);
// Whether a level that assumes this much may hold the choice for the cell.
bool is_eligible(const Machine& machine, const Cell& cell, const Choice& choice,
                 const Assumptions& assumed);

// Powers of two from one element up to the limit; for Barrier, just zero.
std::vector<Bytes> size_grid(Collective collective, Bytes max_bytes);

// What runs where hcoll gives up a collective and no rule applies.
Choice choice_without_hcoll(Machine machine, const Cell& cell);

}  // namespace hatmpi
