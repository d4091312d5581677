#pragma once

#include "dataset/journal.hpp"
#include "decide/race_result.hpp"
#include "search/plan.hpp"

namespace hatmpi {

// Launches jobs under each entrant's settings and under the default, in rounds, until their results
// are settled. Entrants come most promising first, and the last go when time is short. What the
// journal holds already counts. Adds to `launches`, and throws OutOfTime when no entrant could be
// judged.
void race(const Site& site, std::vector<Entrant> entrants, const Plan& plan, Journal& journal,
          int& launches);

}  // namespace hatmpi
