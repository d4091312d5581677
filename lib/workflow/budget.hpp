#pragma once

#include <optional>

#include "openmpi/cell.hpp"

// How a command's time is shared out.
namespace hatmpi {

// The rest of tune's time is for verification.
inline constexpr double measuring_share_of_time = 0.5;
// Of the time for measuring, when there are collectives to measure afterwards.
inline constexpr double threshold_share_of_time = 0.4;
// Of the time that is left, for the launch-time settings before the threshold, and for those after.
inline constexpr double settings_share_of_time = 0.35;
// For the job to end in order before the deadline.
inline constexpr double closing_seconds = 0.3;

// A guess, from which a stage's cost is estimated before any launch.
double guessed_seconds_per_launch(const Layout& layout);
// With fewer launches than a few values need to win, the time is better spent on the threshold and
// the rules.
bool has_time_for_settings(double seconds, const Layout& layout);

// How long jobs may run, given the user's budget and what the allocation has left. Infinite without
// either.
double usable_seconds(std::optional<double> budget, std::optional<double> allocation_left);
// The time limit for a batch job whose usable seconds still cover the budget.
int batch_minutes_for(double budget);

}  // namespace hatmpi
