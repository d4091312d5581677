#pragma once

#include <map>
#include <span>

#include "dataset/dataset.hpp"

namespace hatmpi {

struct Timing {
  double time_us = 0;
  // The standard error as a share of the time; zero when the rows do not say.
  double error = 0;
  Origin origin = Origin::measured;
  size_t rows = 1;
  Statistic statistic = Statistic::slowest_rank;
  // Timed in turns with the cell's other choices, not in a launch of its own.
  bool in_turns = false;
};

using CellTimes = std::map<Choice, Timing>;
using TimeTable = std::map<Cell, CellTimes>;

// One time per cell and choice, for the tunable collectives.
// - A silent fall-back is never credited to the algorithm that was asked for.
// - Measured rows displace simulated ones, and the slowest rank displaces a mean over ranks.
// - Rows timed in turns with the default are compared through their ratio to it.
TimeTable tabulate(std::span<const Measurement> rows);

// The cell's `default` row, or else the row of the algorithm that the machine's default is.
const Timing* default_timing(const Machine& machine, const Cell& cell, const CellTimes& times);

}  // namespace hatmpi
