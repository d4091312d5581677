#include "decide/thresholds.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "policy/policy.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

template <typename Visit>
void for_each_change(const ProtocolCurve& curve, std::optional<Bytes> threshold,
                     const Visit& visit) {
  if (!threshold) return;
  for (const auto& [bytes, times] : curve.sizes) {
    if ((bytes < *threshold) == (bytes < curve.default_threshold)) continue;
    visit(
        bytes,
        std::log(curve.time_us(bytes, curve.default_threshold) / curve.time_us(bytes, *threshold)),
        times.error);
  }
}

// Nothing when the setting loses for some kind of send, or at a single size if that counts.
std::optional<double> merit_of(const ProtocolCurves& curves, const Thresholds& thresholds,
                               const ThresholdLimits& limits, bool single_sizes_count) {
  double merit = 0;
  for (const auto& entry : curves) {
    double sum = 0;
    double total_weight = 0;
    bool clear_loss = false;
    for_each_change(entry.second, thresholds.in_force(entry.first.first, entry.first.second),
                    [&](Bytes bytes, double gain, double error) {
                      const double weight = limits.weight_at(entry.first, bytes);
                      merit += weight * ((gain < 0 ? policy::protocol_loss_weight * gain : gain) -
                                         policy::least_protocol_gain - error);
                      sum += weight * (gain + error);
                      total_weight += weight;
                      clear_loss = clear_loss ||
                                   (weight > 0 && gain + policy::unpooled_standard_errors * error <
                                                      -policy::worst_single_protocol_loss);
                    });
    // One application may trade a loss for a larger gain; a whole site may not.
    if (limits.weights.empty() && ((clear_loss && single_sizes_count) ||
                                   sum < -policy::worst_mean_protocol_loss * total_weight))
      return std::nullopt;
  }
  return merit;
}

// Measured sizes, so that nothing beyond the measurements changes protocol.
std::vector<std::optional<Bytes>> values_to_try(const ProtocolCurves& curves,
                                                const ThresholdLimits& limits,
                                                std::optional<Path> path) {
  std::set<std::optional<Bytes>> values{std::nullopt};
  for (const auto& [key, curve] : curves) {
    if (path && key.first != *path) continue;
    const size_t stride = curve.sizes.size() / 32 + 1;
    size_t index = 0;
    for (const auto& entry : curve.sizes) {
      if (index++ % stride == 0)
        values.insert(std::clamp(entry.first, limits.floor, std::max(limits.cap, limits.floor)));
    }
  }
  return {values.begin(), values.end()};
}

// The settings that have a merit, each with it, the best first.
std::vector<std::pair<double, Thresholds>> by_merit(const ProtocolCurves& curves,
                                                    const ThresholdLimits& limits,
                                                    bool single_sizes_count) {
  std::vector<std::pair<double, Thresholds>> ranked;
  const auto consider = [&](const Thresholds& option) {
    if (limits.only_blocking && (option.intra || option.inter)) return;
    // Rounded, so that of two equals the simpler one stays in front.
    if (const auto merit = merit_of(curves, option, limits, single_sizes_count))
      ranked.emplace_back(std::round(*merit * 1e9), option);
  };
  const auto all_values = values_to_try(curves, limits, std::nullopt);
  const auto intra_values = limits.split ? values_to_try(curves, limits, Path::intra) : all_values;
  const auto inter_values = values_to_try(curves, limits, Path::inter);
  for (const auto& intra : intra_values) {
    for (const auto& inter : limits.split ? inter_values : std::vector{intra}) {
      consider({intra, inter, std::nullopt});
      if ((intra && inter) || !limits.blocking_counts) continue;
      for (const auto& blocking : all_values) consider({intra, inter, blocking});
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  return ranked;
}

// Whether some kind of send switches protocol at least an octave apart under the two.
bool differ_widely(const ProtocolCurves& curves, const Thresholds& a, const Thresholds& b) {
  return std::any_of(curves.begin(), curves.end(), [&](const auto& entry) {
    const auto& [key, curve] = entry;
    const Bytes first = a.in_force(key.first, key.second).value_or(curve.default_threshold);
    const Bytes second = b.in_force(key.first, key.second).value_or(curve.default_threshold);
    return std::max(first, second) >= 2 * std::min(first, second);
  });
}

}  // namespace

double ThresholdLimits::weight_at(std::pair<Path, Send> key, Bytes bytes) const {
  if (weights.empty()) return 1;
  const auto found = weights.find(key);
  return found != weights.end() ? entry_covering(found->second, bytes) : 0;
}

bool ThresholdLimits::allow(const Thresholds& thresholds) const {
  for (const auto& value : {thresholds.intra, thresholds.inter, thresholds.blocking}) {
    if (value && (*value < floor || *value > cap)) return false;
  }
  if (only_blocking && (thresholds.intra || thresholds.inter)) return false;
  return (split || thresholds.intra == thresholds.inter) &&
         (blocking_counts || !thresholds.blocking);
}

ThresholdLimits limits_of(const Machine& machine, int ranks_per_node) {
  ThresholdLimits limits;
  limits.cap = ucx_default_blocking_threshold;
  if (machine.memory_bytes) {
    const auto share =
        static_cast<std::uint64_t>(*machine.memory_bytes / ranks_per_node /
                                   policy::parts_of_a_ranks_memory / policy::unexpected_messages);
    limits.cap = std::clamp(static_cast<Bytes>(std::bit_floor(share)), limits.cap,
                            policy::default_max_threshold);
  }
  limits.blocking_counts = machine.stack.ucx_rndv_thresh.value_or("auto").find_first_of(
                               "0123456789f") == std::string::npos;
  // With the old protocol engine, only the `inter` value is used.
  limits.split = ucx_of(machine) >= ucx_with_split_thresholds &&
                 machine.stack.ucx_protocols != "v1" && limits.blocking_counts;
  return limits;
}

Thresholds choose_thresholds(const ProtocolCurves& curves, const ThresholdLimits& limits) {
  return by_merit(curves, limits, true).front().second;
}

Thresholds choose_predicted_thresholds(const ThresholdModel& model, const ProtocolCurves& curves,
                                       const ThresholdLimits& limits) {
  if (!model.safest) return choose_thresholds(curves, limits);
  const Thresholds safest{.blocking = model.safest->bytes};
  const auto curve = curves.find({Path::inter, Send::blocking});
  // The logs compare it with UCX's own value, and say nothing of one that the site has set.
  const bool applies =
      curve != curves.end() && curve->second.default_threshold == ucx_default_blocking_threshold;
  return applies && limits.allow(safest) ? safest : Thresholds{};
}

std::vector<Thresholds> shortlist_thresholds(const ProtocolCurves& curves,
                                             const ThresholdLimits& limits) {
  std::vector<Thresholds> shortlist;
  // One disturbed timing must not keep the best value out, and the race looks at each size again.
  for (const auto& entry : by_merit(curves, limits, false)) {
    const auto is_unlike = [&](const Thresholds& other) {
      return differ_widely(curves, entry.second, other);
    };
    const bool is_best = shortlist.empty() && entry.first > 0;
    if (is_best || (is_unlike({}) && std::all_of(shortlist.begin(), shortlist.end(), is_unlike)))
      shortlist.push_back(entry.second);
    if (shortlist.size() == policy::shortlist_length) break;
  }
  return shortlist;
}

std::vector<double> threshold_gains(const ProtocolCurves& curves, const Thresholds& thresholds) {
  std::vector<double> gains;
  for (const auto& [key, curve] : curves) {
    for_each_change(curve, thresholds.in_force(key.first, key.second),
                    [&](Bytes, double gain, double) { gains.push_back(gain); });
  }
  return gains;
}

}  // namespace hatmpi
