#pragma once

#include <functional>

#include "dataset/time_table.hpp"

// How long calls really take on a rehearsal cluster, before any noise.
namespace hatmpi {

// The microseconds of the algorithm that runs in a cell.
using Truth = std::function<double(const Cell&, const Choice&)>;

// A recording's times, interpolated between its sizes and rank counts. An algorithm that it lacks
// at a rank count takes twice as long as the slowest that it has, and a collective that it lacks
// takes the same time with any.
Truth recorded_truth(const Dataset& recording);
// Every algorithm takes what the machine's default takes, divided by the speed-up given for it.
Truth planted_truth(Truth base, const Machine& machine,
                    std::function<double(const Cell&, const Choice&)> speedup);
// A latency and a bandwidth, whatever the algorithm.
double textbook_time(const Cell& cell, const Choice& choice);

}  // namespace hatmpi
