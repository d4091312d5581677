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
};

using CellTimes = std::map<Choice, Timing>;
using TimeTable = std::map<Cell, CellTimes>;

// One time per cell and choice, for the tunable collectives.
// - A silent fall-back is never credited to the algorithm that was asked for.
// - Measured rows displace simulated ones, and the slowest rank displaces a mean over ranks.
// - Rows timed in turns with the default are compared through their ratio to it.
TimeTable tabulate(std::span<const Measurement> rows);

// The cell's `default` row. Where a table has none for the collective, the row of the algorithm
// that the machine's default is.
class DefaultFinder {
 public:
  DefaultFinder(const Machine& machine, const TimeTable& table);
  const Timing* find(const Cell& cell, const CellTimes& times) const;
  bool has_default_rows(Collective collective) const;

 private:
  const Machine& machine_;
  std::vector<Collective> with_default_rows_;
};

}  // namespace hatmpi
