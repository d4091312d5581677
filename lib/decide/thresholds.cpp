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

double weight_at(const ThresholdLimits& limits, std::pair<Path, Send> key, Bytes bytes) {
  if (limits.weights.empty()) return 1;
  const auto found = limits.weights.find(key);
  return found != limits.weights.end() ? entry_covering(found->second, bytes) : 0;
}

// Nothing when the setting loses somewhere.
std::optional<double> merit_of(const ProtocolCurves& curves, const Thresholds& thresholds,
                               const ThresholdLimits& limits) {
  double merit = 0;
  for (const auto& entry : curves) {
    double sum = 0;
    double total_weight = 0;
    bool clear_loss = false;
    for_each_change(entry.second, thresholds.in_force(entry.first.first, entry.first.second),
                    [&](Bytes bytes, double gain, double error) {
                      const double weight = weight_at(limits, entry.first, bytes);
                      merit += weight * ((gain < 0 ? policy::protocol_loss_weight * gain : gain) -
                                         policy::least_protocol_gain - error);
                      sum += weight * (gain + error);
                      total_weight += weight;
                      clear_loss = clear_loss ||
                                   (weight > 0 && gain + policy::unpooled_standard_errors * error <
                                                      -policy::worst_single_protocol_loss);
                    });
    // One application may trade a loss for a larger gain; a whole site may not.
    if (limits.weights.empty() &&
        (clear_loss || sum < -policy::worst_mean_protocol_loss * total_weight))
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

}  // namespace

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
  std::vector<Thresholds> options;
  const auto all_values = values_to_try(curves, limits, std::nullopt);
  const auto intra_values = limits.split ? values_to_try(curves, limits, Path::intra) : all_values;
  const auto inter_values = values_to_try(curves, limits, Path::inter);
  for (const auto& intra : intra_values) {
    for (const auto& inter : limits.split ? inter_values : std::vector{intra}) {
      options.push_back({intra, inter, std::nullopt});
      if ((intra && inter) || !limits.blocking_counts) continue;
      for (const auto& blocking : all_values) options.push_back({intra, inter, blocking});
    }
  }
  Thresholds best;
  double best_merit = 0;
  for (const auto& option : options) {
    const auto merit = merit_of(curves, option, limits);
    if (merit > best_merit + 1e-9) std::tie(best, best_merit) = std::pair(option, *merit);
  }
  return best;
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
