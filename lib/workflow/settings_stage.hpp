#pragma once

#include <span>

#include "workflow/stage.hpp"

// The races of the table of launch-time settings, and the legal calls under each winner.
namespace hatmpi {

void plan_settings(DryRun& run, std::span<const Stage> stages, double seconds);
void run_settings(LiveRun& run, std::span<const Stage> stages, const Site& site);

// For those that had to wait for lack of time.
void plan_late_settings(DryRun& run, double seconds);
void run_late_settings(LiveRun& run, const Site& site);

}  // namespace hatmpi
