#pragma once

#include "workflow/stage.hpp"

// The sweep of eager against rendezvous, and the race of its shortlist.
namespace hatmpi {

void plan_threshold(DryRun& run, double seconds);
void run_threshold(LiveRun& run, const Site& site);

}  // namespace hatmpi
