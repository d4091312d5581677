#pragma once

#include "dataset/journal.hpp"
#include "decide/race_result.hpp"
#include "search/plan.hpp"

namespace hatmpi {

struct Racecourse {
  const Site& site;
  const Plan& plan;
  Journal& journal;
  // In force in every job.
  Environment variables;
  bool allow_tcp_fallback = false;
};

// Launches jobs under each entrant's settings and under their common baseline, in rounds, until
// their results are settled. Independent entrants share a job. Entrants come most promising first,
// and the last go when time is short. What the journal holds already counts. Adds to `launches`,
// and throws OutOfTime when no entrant could be judged.
void race(const Racecourse& course, std::vector<Entrant> entrants, int& launches);

// The groups of independent entrants that share a job, in the order of their first members.
std::vector<std::vector<Entrant>> in_shared_jobs(const std::vector<Entrant>& entrants);

}  // namespace hatmpi
