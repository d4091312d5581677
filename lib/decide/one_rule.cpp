#include "decide/one_rule.hpp"

#include <cmath>

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// Nothing when it was not measured at every size, loses at one or wins at none.
std::optional<double> mean_gain_of(const Choice& choice, const std::vector<Evidence>& sizes) {
  std::vector<double> gains;
  bool wins = false;
  for (const auto& size : sizes) {
    const auto& estimates = size.admissible.contains(choice) ? size.admissible : size.losing;
    const auto found = estimates.find(choice);
    if (found == estimates.end() || found->second.origin != Origin::measured ||
        found->second.gain < -policy::tolerated_loss_of_one_rule)
      return std::nullopt;
    wins = wins || found->second.wins;
    gains.push_back(found->second.expected());
  }
  return wins ? std::optional(mean(gains)) : std::nullopt;
}

}  // namespace

Decision one_rule_from(const std::vector<Evidence>& sizes) {
  Decision best{0, {}, Origin::site_default, 1, Reason::not_measured};
  if (sizes.empty() || sizes.front().bytes > policy::smallest_size_to_cover ||
      sizes.back().bytes < policy::largest_size_to_cover)
    return best;
  best.reason = Reason::default_is_best;
  double best_gain = policy::least_gain;
  for (const auto& size : sizes) {
    for (const auto& [choice, estimate] : size.admissible) {
      if (estimate.wins && best.choice.is_default()) best.reason = Reason::sizes_disagree;
      const auto gain = estimate.wins ? mean_gain_of(choice, sizes) : std::nullopt;
      if (!gain || *gain <= best_gain) continue;
      best_gain = *gain;
      best = {0, choice, Origin::measured, round_to_digits(std::exp(*gain), 3)};
    }
  }
  return best;
}

}  // namespace hatmpi
