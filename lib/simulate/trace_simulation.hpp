#pragma once

#include "simulate/platform.hpp"
#include "simulate/traced_collectives.hpp"
#include "support/files.hpp"

namespace hatmpi {

// One replay in SimGrid, as hatmpi asks it of the simulator.
struct TraceSimulation {
  fs::path trace;
  // By rank.
  std::vector<int> nodes;
  int replaced_finding = 0;
  // For the blocking collectives. No rule reaches the others.
  std::map<Cell, Choice> choices = {};

  Choice choice_for(const TracedCall& call) const {
    return call.is_nonblocking() ? Choice{} : choices.at(call.cell);
  }
  Document document() const;
  static TraceSimulation read(const Document& document);
};

// Whether the link that the run timed at its end is as fast as the platform's.
bool was_recorded_on(const Profile& profile, const Platform& platform);
// Throws InputError when there are so many that the simulation would take hours.
void require_few_messages(const CallTrace& trace, const TracedCollectives& collectives,
                          const TraceSimulation& simulation);
// The seconds of the window. Throws RunError.
double simulate_trace(const Platform& platform, const TraceSimulation& simulation, double deadline);

}  // namespace hatmpi
