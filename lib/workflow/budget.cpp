#include "workflow/budget.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hatmpi {

double guessed_seconds_per_launch(const Layout& layout) { return 1 + std::log2(layout.nodes); }

bool has_time_for_settings(double seconds, const Layout& layout) {
  constexpr double fewest_launches = 12;
  // Timing the traffic takes about as long again.
  return seconds > fewest_launches * 2 * guessed_seconds_per_launch(layout) *
                       static_cast<double>(layout.ranks_per_node.size());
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
