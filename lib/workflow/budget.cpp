#include "workflow/budget.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "settings/traffic.hpp"

namespace hatmpi {

double guessed_seconds_per_launch(const Layout& layout) { return 1 + std::log2(layout.nodes); }

bool has_time_for_settings(double seconds, double seconds_per_launch, const Layout& layout,
                           bool is_late) {
  // Two rounds settle most values. A dozen launches are twice as long with their traffic.
  const double launches = is_late ? 2 * 2 : 12 * 2;
  return seconds > launches * seconds_per_launch * static_cast<double>(jobs_of(layout).size());
}

double seconds_to_verify(double seconds_per_launch, int pairs, double seconds_left) {
  constexpr double most_for_a_second_look = 0.08;
  return (2 * pairs + 2) * seconds_per_launch +
         std::min(pairs * seconds_per_launch, most_for_a_second_look * seconds_left);
}

double usable_seconds(std::optional<double> budget, std::optional<double> allocation_left) {
  const auto less_margin = [](std::optional<double> seconds, double largest_margin) {
    return seconds ? *seconds - std::min(0.1 * *seconds, largest_margin)
                   : std::numeric_limits<double>::infinity();
  };
  // Stopping a job in mid-request takes mpirun a second or two. The larger margin lets the last job
  // end and the bundle be written before the scheduler steps in.
  return std::min(less_margin(budget, 3), less_margin(allocation_left, 60));
}

int batch_minutes_for(double budget) { return static_cast<int>(budget * 1.15 / 60) + 2; }

}  // namespace hatmpi
