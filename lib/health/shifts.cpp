#include "health/shifts.hpp"

#include <cmath>
#include <span>

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

using Sizes = std::span<const Ratios::value_type* const>;

struct Estimate {
  double centre = 0;
  double error = 0;
  size_t timings = 0;
};

Estimate estimate_over(Sizes sizes, double roughness) {
  Ratios::mapped_type groups;
  std::vector<double> all;
  for (const auto* size : sizes) {
    for (const auto& [group, ratios] : size->second) {
      append(groups[group], ratios);
      append(all, ratios);
    }
  }
  std::vector<double> centres;
  for (const auto& group : groups) centres.push_back(median(group.second));
  const auto count = static_cast<double>(centres.size());
  const double between = std::max(standard_deviation(centres), policy::least_run_deviation);
  for (double& ratio : all) ratio = std::exp(ratio);
  return {median(centres),
          std::max({between / std::sqrt(count), relative_error_of_median(all),
                    roughness / std::sqrt(static_cast<double>(sizes.size()))}),
          all.size()};
}

// A disturbance hits everything that is timed at one size, so only the jumps from size to size show
// how much a size deviates by chance.
double roughness_of(Sizes sizes) {
  double squares = 0;
  for (size_t i = 1; i < sizes.size(); ++i) {
    squares += std::pow(estimate_over(sizes.subspan(i, 1), 0).centre -
                            estimate_over(sizes.subspan(i - 1, 1), 0).centre,
                        2);
  }
  return std::sqrt(squares / 2 / static_cast<double>(std::max<size_t>(sizes.size() - 1, 1)));
}

// 1 for surely slower, -1 for surely faster, and otherwise 0.
int direction_of(const Estimate& estimate, double standard_errors) {
  const double surely = std::abs(estimate.centre) - standard_errors * estimate.error;
  if (surely <= std::log(policy::tolerated_drift)) return 0;
  return estimate.centre > 0 ? 1 : -1;
}

// A size counts by itself, or together with its neighbours if it leans the same way.
std::vector<int> directions_of(Sizes sizes, double roughness, double standard_errors) {
  constexpr size_t neighbours = 3;
  std::vector<double> centres;
  std::vector<int> directions;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Estimate alone = estimate_over(sizes.subspan(i, 1), roughness);
    centres.push_back(alone.centre);
    directions.push_back(direction_of(alone, standard_errors));
  }
  for (size_t first = 0; first + neighbours <= sizes.size(); ++first) {
    Estimate together = estimate_over(sizes.subspan(first, neighbours), roughness);
    // Two disturbed sizes would decide a median.
    together.centre = (centres[first] + centres[first + 1] + centres[first + 2]) / neighbours;
    const int direction = direction_of(together, standard_errors);
    for (size_t i = first; i < first + neighbours; ++i) {
      if (direction * centres[i] > std::log(policy::tolerated_drift)) directions[i] = direction;
    }
  }
  return directions;
}

}  // namespace

std::vector<Shift> shifts_in(const std::string& subject, const Ratios& ratios,
                             double error_chance) {
  std::vector<const Ratios::value_type*> sizes;
  for (const auto& size : ratios) sizes.push_back(&size);
  const double roughness = roughness_of(sizes);
  const std::vector<int> directions =
      directions_of(sizes, roughness, normal_critical(error_chance / 2));
  std::vector<Shift> shifts;
  for (size_t first = 0, end = 0; first < sizes.size(); first = end) {
    while (end < sizes.size() && directions[end] == directions[first]) ++end;
    if (directions[first] == 0) continue;
    const auto [centre, error, timings] =
        estimate_over(Sizes(sizes).subspan(first, end - first), roughness);
    const double reach = normal_critical(0.025) * error;
    shifts.push_back({subject, sizes[first]->first, sizes[end - 1]->first, std::exp(centre),
                      std::exp(centre - reach), std::exp(centre + reach), timings});
  }
  return shifts;
}

}  // namespace hatmpi
