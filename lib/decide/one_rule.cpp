#include "decide/one_rule.hpp"

#include <cmath>

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

struct MeanGain {
  double gain = 0;
  // At some size.
  bool wins = false;
};

bool cover_small_and_large(const std::vector<Evidence>& sizes) {
  return !sizes.empty() && sizes.front().bytes <= policy::smallest_size_to_cover &&
         sizes.back().bytes >= policy::largest_size_to_cover;
}

// Nothing when it was not measured at every size, or loses at one.
std::optional<MeanGain> mean_gain_of(const Choice& choice, const std::vector<Evidence>& sizes) {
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
  return MeanGain{mean(gains), wins};
}

// Empty unless it wins somewhere and loses nowhere. The second is the mean gain.
std::pair<std::vector<Decision>, double> everywhere(
    const Choice& choice, const std::vector<std::vector<Evidence>>& ranges) {
  std::vector<Decision> decisions;
  std::vector<double> gains;
  bool wins = false;
  for (const auto& sizes : ranges) {
    decisions.push_back({0, choice, Origin::predicted});
    if (sizes.empty()) continue;
    const auto found = cover_small_and_large(sizes) ? mean_gain_of(choice, sizes) : std::nullopt;
    if (!found) return {};
    wins = wins || found->wins;
    gains.push_back(found->gain);
    decisions.back() = {0, choice, Origin::measured, round_to_digits(std::exp(found->gain), 3)};
  }
  if (!wins) return {};
  for (auto& decision : decisions) {
    if (decision.origin == Origin::predicted)
      decision.speedup =
          round_to_digits(std::exp(*std::min_element(gains.begin(), gains.end())), 3);
  }
  return {decisions, mean(gains)};
}

}  // namespace

std::vector<Decision> one_algorithm_from(const std::vector<std::vector<Evidence>>& ranges,
                                         const std::vector<Choice>& candidates) {
  std::pair<std::vector<Decision>, double> best{{}, policy::least_gain};
  for (const auto& choice : candidates) {
    auto found = everywhere(choice, ranges);
    if (found.second > best.second) best = std::move(found);
  }
  return best.first;
}

Decision one_rule_from(const std::vector<Evidence>& sizes) {
  Decision best{0, {}, Origin::site_default, 1, Reason::not_measured};
  if (!cover_small_and_large(sizes)) return best;
  best.reason = Reason::default_is_best;
  double best_gain = policy::least_gain;
  for (const auto& size : sizes) {
    for (const auto& [choice, estimate] : size.admissible) {
      if (estimate.wins && best.choice.is_default()) best.reason = Reason::sizes_disagree;
      const auto found = estimate.wins ? mean_gain_of(choice, sizes) : std::nullopt;
      if (!found || found->gain <= best_gain) continue;
      best_gain = found->gain;
      best = {0, choice, Origin::measured, round_to_digits(std::exp(best_gain), 3)};
    }
  }
  return best;
}

}  // namespace hatmpi
