#include "model/claims.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "support/units.hpp"

namespace hatmpi {
namespace {

Claims claims_of(std::span<const TriedPrediction> tried, double share, double doubtful) {
  std::multimap<double, double> weight_by_part;
  double total = 0;
  for (const auto& [predicted, realised, weight] : tried) {
    weight_by_part.emplace(realised / predicted, weight);
    total += weight;
  }
  const auto quantile = [&](double wanted) {
    auto entry = weight_by_part.begin();
    for (double below = entry->second; below < wanted * total; below += entry->second) ++entry;
    return entry->first;
  };
  return {round_to_digits(share, 3),
          round_to_digits(std::min(quantile(policy::tail_of_an_interval), share), 3),
          round_to_digits(std::max(quantile(1 - policy::tail_of_an_interval), share), 3),
          round_to_digits(doubtful, 3)};
}

}  // namespace

double Claims::at_least(double predicted) const {
  return low > 0 ? policy::share_of_the_lower_end * low * (predicted - doubtful) : low * predicted;
}

double Claims::at_most(double predicted) const {
  return high * predicted + policy::room_at_the_upper_end;
}

std::optional<Claims> claims_from(std::vector<TriedPrediction> tried, double share) {
  if (tried.size() < policy::least_tried_predictions) return std::nullopt;
  std::ranges::stable_sort(tried, {}, &TriedPrediction::predicted);
  // What remains must be a good part, or luck would find a few large gains that came true.
  const size_t kept = std::max(policy::least_tried_predictions, tried.size() / 3);
  for (size_t first = 0; first + kept <= tried.size(); ++first) {
    if (first > 0 && tried[first - 1].realised > 0) continue;
    const Claims claims = claims_of(std::span(tried).subspan(first), share,
                                    first > 0 ? tried[first - 1].predicted : 0);
    if (claims.low > 0) return claims;
  }
  return claims_of(tried, share, 0);
}

}  // namespace hatmpi
