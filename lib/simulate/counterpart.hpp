#pragma once

#include <limits>

#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"
#include "transfer/schedule.hpp"

// The counterparts of Open MPI's algorithms: the messages that each rank sends, with root 0. A test
// holds them against the messages that Open MPI really sends.
namespace hatmpi {

// The algorithm of tuned that has a counterpart and runs for the choice. The default is taken to be
// tuned's built-in choice.
std::optional<Choice> counterpart_of(const Cell& cell, const Choice& choice);

// For a choice from counterpart_of. Beyond `max_rounds`, evenly spaced rounds stand for the rest.
Schedule schedule_of(const Cell& cell, const Choice& choice,
                     int max_rounds = std::numeric_limits<int>::max());

// Schedules whose times, weighted and summed, extrapolate to that of the whole schedule.
struct WeightedSchedule {
  Schedule schedule;
  double weight = 1;
};
std::vector<WeightedSchedule> sampled_schedules(const Cell& cell, const Choice& choice,
                                                int max_rounds);

}  // namespace hatmpi
