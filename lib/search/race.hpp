#pragma once

#include "dataset/journal.hpp"
#include "decide/race_result.hpp"
#include "search/plan.hpp"

namespace hatmpi {

struct RaceOptions {
  const Site& site;
  const Plan& plan;
  Journal& journal;
  // In force in every job.
  Environment variables;
  bool allow_tcp_fallback = false;
};

// Drops the points whose buffers are too large, and the arms that then have none in some job.
void fit_to_memory(std::vector<RaceArm>& arms, const Plan& plan, const Machine& machine);

// Launches jobs under each arm's settings and under their common baseline, in rounds, until
// their results are settled. Independent arms share a job. Arms come most promising first,
// and the last go when time is short. What the journal holds already counts. Adds to `launches`,
// and throws OutOfTime when no arm could be judged. False when the time ended it.
bool run_race(const RaceOptions& options, const std::vector<RaceArm>& arms, int& launches);

// The groups of independent arms that share a job, in the order of their first members.
std::vector<std::vector<RaceArm>> in_shared_jobs(const std::vector<RaceArm>& arms);

}  // namespace hatmpi
