#include "health/judging.hpp"

#include <bit>
#include <cmath>

#include "numerics/comparison.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

double least_margin(NodeTest test, bool has_few_peers) {
  const double slowdown = test == NodeTest::latency      ? policy::slow_latency
                          : test == NodeTest::collective ? policy::slow_collective
                                                         : policy::slow_transfer;
  return std::log(slowdown * (has_few_peers ? policy::allowance_for_few_peers : 1));
}

}  // namespace

double score_of(LogSamples times) {
  std::sort(times.begin(), times.end());
  return times.at((times.size() - 1) / 4);
}

double Peers::link_margin() const { return margin + std::log(policy::allowance_for_paths); }

Peers peers_of(LogSamples scores, NodeTest test, double slowest) {
  std::sort(scores.begin(), scores.end());
  const auto too_slow = std::upper_bound(scores.begin(), scores.end(), slowest);
  if (too_slow - scores.begin() >= 2) scores.erase(too_slow, scores.end());
  const bool has_few = scores.size() < policy::peers_to_know_the_scatter;
  Peers peers{scores.at((scores.size() - 1) / 2), least_margin(test, has_few)};
  if (has_few) return peers;
  // A pair is as slow as its slower end, so the slower half spreads more. But many slow nodes must
  // not widen the margin without bound.
  constexpr double quartile_in_deviations = 0.6745;
  const double faster = peers.typical - score_of(scores);
  const double slower = scores[3 * scores.size() / 4] - peers.typical;
  const double scatter = std::clamp(slower, faster, 2 * faster) / quartile_in_deviations;
  const double chance = policy::false_accusation_chance / static_cast<double>(scores.size());
  peers.margin = std::max(peers.margin, normal_critical(chance) * scatter);
  return peers;
}

Suspicion suspicion_after(const LogSamples& suspect, const LogSamples& controls, double margin) {
  const size_t count = suspect.size();
  if (count < policy::retests_to_clear) return Suspicion::open;
  if (median(suspect) - median(controls) < margin / 4) return Suspicion::cleared;
  if (count < policy::retests_to_accuse || !std::has_single_bit(count)) return Suspicion::open;
  std::vector<Sample> samples;
  for (const double time : suspect) samples.push_back({false, time});
  for (const double time : controls) samples.push_back({true, time});
  const Comparison lag(samples);
  const bool is_last = count >= policy::most_retests;
  const double surely = std::log(lag.low(policy::retest_error_chance));
  const bool lags =
      surely > margin || (is_last && surely > margin / 2 && std::log(lag.speedup()) > margin);
  // A run of bad luck can move the middle of a few times, but hardly the faster ones.
  if (lags && score_of(suspect) - score_of(controls) > margin / 2) return Suspicion::confirmed;
  return is_last || std::log(lag.high(policy::retest_error_chance)) < margin ? Suspicion::cleared
                                                                             : Suspicion::open;
}

}  // namespace hatmpi
