#pragma once

#include "workflow/stage.hpp"

// Verification seldom needs all that was kept for it, and the rest goes to what had no time: first
// the search, then the threshold, and then the settings that had to wait.
namespace hatmpi {

void plan_catching_up(DryRun& run, double seconds);
void catch_up(LiveRun& run, const Site& site);
// After verification, for the next run to go on from. True when another setting has won.
bool finds_more_in_time_left(LiveRun& run, const Site& site);

}  // namespace hatmpi
