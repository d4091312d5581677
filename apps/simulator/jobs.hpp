#pragma once

#include <simgrid/s4u/Engine.hpp>

#include "simulate/trace_simulation.hpp"

namespace hatmpi {

// Answers each line of the input with the microseconds of that collective call.
void time_collectives(simgrid::s4u::Engine& engine, const Platform& platform, int ranks,
                      int ranks_per_node);
// Prints the seconds until the last rank has ended.
void replay_trace(simgrid::s4u::Engine& engine, const Platform& platform,
                  const TraceSimulation& simulation);

}  // namespace hatmpi
