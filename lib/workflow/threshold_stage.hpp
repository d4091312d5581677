#pragma once

#include "workflow/stage.hpp"

// The sweep of eager against rendezvous, and the race of its shortlist.
namespace hatmpi {

void plan_threshold(DryRun& run, double seconds);
void run_threshold(LiveRun& run, const Site& site);
// Goes on from what the dataset holds, and leaves the threshold that is in force as it is.
void measure_threshold(LiveRun& run, Site site);

}  // namespace hatmpi
