#pragma once

#include "workflow/stage.hpp"

// The search among the collectives' algorithms.
namespace hatmpi {

// Those that the plan names, and those that han and hcoll make necessary. The machine is as the
// settings leave it.
std::vector<Sweep> sweeps_under(const Machine& machine, const LaunchSettings& settings,
                                const Campaign& campaign);
SearchOptions search_options(const Campaign& campaign, double deadline, Journal& journal);

void plan_search(DryRun& run, double seconds);
// It goes on from what the dataset holds.
void run_search(LiveRun& run, const Site& site);

}  // namespace hatmpi
