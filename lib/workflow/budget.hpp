#pragma once

#include <optional>

#include "openmpi/cell.hpp"

// How a command's time is shared out.
namespace hatmpi {

// The rest of tune's time is kept for verification, until it is known what that needs.
inline constexpr double measuring_share_of_time = 0.5;
// Of the time that is left for measuring, when there are collectives to measure afterwards.
inline constexpr double threshold_share_of_time = 0.4;
// The same for the launch-time settings before the threshold, and for those after it.
inline constexpr double settings_share_of_time = 0.35;
// Of the time that is then left, for the worker to time a program's calls under every candidate.
inline constexpr double screening_share_of_time = 0.3;
// For the job to end in order before the deadline.
inline constexpr double closing_seconds = 0.3;

// A stage gets its share of what is left, so time that one does not use goes to those after it.
class Budget {
 public:
  Budget(double start, double end, bool is_verified)
      : end_(end),
        end_of_measuring_(start + (is_verified ? measuring_share_of_time : 1) * (end - start)) {}

  double seconds_for(std::optional<double> share, double now) const {
    return share ? *share * (end_of_measuring_ - now) : end_ - now;
  }

 private:
  double end_;
  double end_of_measuring_;
};

// For a dry run, which cannot measure it.
double guessed_seconds_per_launch(const Layout& layout);
// With fewer launches than a few values need to win, the time is better spent on the threshold and
// the rules. Once those are done, one value is worth trying.
bool has_time_for_settings(double seconds, double seconds_per_launch, const Layout& layout,
                           bool is_late);
// For one level, with the time of its checks in each launch. It allows for screening and for a
// launch after a withdrawal. A second look is seldom needed, so only a little is kept for that.
double seconds_to_verify(double seconds_per_launch, int pairs, double seconds_left);

// How long jobs may run, given the user's budget and what the allocation has left. Infinite without
// either.
double usable_seconds(std::optional<double> budget, std::optional<double> allocation_left);
// The time limit for a batch job whose usable seconds still cover the budget.
int batch_minutes_for(double budget);

}  // namespace hatmpi
