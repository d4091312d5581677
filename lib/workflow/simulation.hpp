#pragma once

#include "decide/tuning.hpp"
#include "replay/replay_result.hpp"
#include "replay/stored_trace.hpp"
#include "simulate/platform.hpp"

namespace hatmpi {

struct Platforms {
  // With the machine's link rate.
  Platform wanted;
  // As it was fitted to the datasets, if there are any.
  std::optional<Platform> measured = {};
};
Platforms platforms_for(const Machine& machine, const Strings& datasets);

struct SimulatedSite {
  Machine machine;
  Strings calibration;
  // One level of a bundle.
  std::optional<Tuning> tuning;
  double deadline = no_deadline;
};
// Without the bundle, with it, and with each hand-written collective replaced.
ReplayResult simulate_replay(const CallTrace& trace, const StoredTrace& stored,
                             const SimulatedSite& site);

}  // namespace hatmpi
