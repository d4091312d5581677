#pragma once

#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"
#include "transfer/schedule.hpp"

// The messages of the collectives that only traces have: Alltoallv and Alltoallw, gathers, scatters
// and scans. Their ranks send unequal amounts.
namespace hatmpi {

// What one rank has for another. In a gather or a scatter, one of them is the root.
using BlockBetween = std::function<Bytes(int from, int to)>;

bool has_uneven_schedule(Collective collective);
void write_uneven_schedule(ScheduleBuilder& out, const Cell& cell, const Choice& choice,
                           const BlockBetween& block);
void write_binomial_gather(ScheduleBuilder& out, Bytes block);

}  // namespace hatmpi
