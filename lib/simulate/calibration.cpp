#include "simulate/calibration.hpp"

#include <cmath>
#include <random>

#include <numeric>
#include "numerics/least_squares.hpp"
#include "numerics/statistics.hpp"
#include "simulate/calibration_model.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

// These bound the time of a fit to about half a minute.
constexpr int calibration_rounds = 8;
constexpr int calibration_iterations = 9;
constexpr size_t most_calibration_rows = 400;
constexpr std::int64_t most_calibration_ranks = 24'000;

constexpr double sigma_per_median_deviation = 1.4826;

using Replicates = std::map<std::pair<Cell, Choice>, std::vector<const Measurement*>>;

// Fall-backs make several algorithms' rows repeats of one measurement.
Replicates usable_rows(const Dataset& dataset, Statistic statistic) {
  Replicates rows;
  for (const auto& row : dataset.measurements) {
    if (row.origin != Origin::measured || row.statistic != statistic) continue;
    // The default may be han or hcoll, and the built-in choices that others call change by version.
    const Algorithm* algorithm = find_algorithm(row.cell.collective, row.choice.algorithm);
    if (algorithm == nullptr || (algorithm->is_layered && !dataset.machine.stack.openmpi)) continue;
    if (const auto choice = counterpart_of(row.cell, row.choice))
      rows[{row.cell, *choice}].push_back(&row);
  }
  return rows;
}

std::optional<double> variability_over_time(const Replicates& rows) {
  std::vector<double> repeats;
  std::vector<double> spreads;
  for (const auto& entry : rows) {
    const auto& same = entry.second;
    if (same.size() > 1) repeats.push_back(std::abs(std::log(same[0]->time_us / same[1]->time_us)));
    if (same[0]->spread) spreads.push_back(*same[0]->spread);
  }
  if (!repeats.empty()) return sigma_per_median_deviation * median(repeats) / std::sqrt(2.0);
  return spreads.empty() ? std::nullopt : std::optional(median(spreads));
}

struct FittedRow {
  Cell cell;
  double time_us = 0;
  std::vector<std::pair<QuickTimer, double>> parts;
};

// A sample that favours rows on several nodes, and Allreduce and Alltoall, which most runs tune.
std::vector<FittedRow> rows_to_fit(const Replicates& rows, const std::vector<int>& layouts) {
  std::mt19937_64 random(1);
  std::multimap<double, const Replicates::value_type*> drawn;
  for (const auto& entry : rows) {
    const Cell& cell = entry.first.first;
    const double weight =
        (cell.shape.nodes > 1 ? 4 : 1) * (facts_of(cell.collective).tuned_by_default ? 8 : 1);
    drawn.emplace(static_cast<double>(random()) / weight, &entry);
  }
  std::vector<FittedRow> fitted;
  std::int64_t ranks = 0;
  for (const auto& draw : drawn) {
    if (fitted.size() == most_calibration_rows || ranks > most_calibration_ranks) break;
    const auto& [cell, choice] = draw.second->first;
    std::vector<double> times;
    for (const auto* row : draw.second->second) times.push_back(row->time_us);
    fitted.push_back({cell, median(times)});
    const int layout = draw.second->second[0]->layout;
    const int packing = packing_of(cell.shape, layout > 0 ? std::vector{layout} : layouts);
    for (const auto& part : sampled_schedules(cell, choice, calibration_rounds)) {
      fitted.back().parts.emplace_back(QuickTimer(part.schedule, packing), part.weight);
    }
    ranks += cell.shape.ranks;
  }
  return fitted;
}

// Least squares on the logarithms of the parameters.
class PlatformFit {
 public:
  PlatformFit(const Platform& nominal, std::vector<FittedRow> rows,
              std::vector<ProtocolMeasurement> pings)
      : nominal_(nominal), rows_(std::move(rows)), pings_(std::move(pings)) {}

  // Logarithms of fitted over measured: the rows, then the ping-pongs.
  std::vector<double> errors(const Platform& platform) const {
    std::vector<double> values;
    for (const auto& row : rows_) {
      const auto slowness = platform.slowness(row.cell);
      double time = 0;
      for (const auto& [timer, weight] : row.parts) time += weight * timer.time(platform, slowness);
      values.push_back(std::log(std::max(time, platform.call_overhead) / row.time_us));
    }
    for (const auto& ping : pings_) {
      const PathCosts& costs = platform.costs(ping.path);
      const double time = 2 * costs.overhead + platform.latency(ping.path, ping.bytes) +
                          costs.transfer_time(ping.bytes);
      values.push_back(std::log(time / ping.time_us));
    }
    return values;
  }

  double loss(const Platform& platform) const {
    const std::vector<double> terms = residuals(platform);
    return std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
  }

  Platform improve(Platform platform) const {
    const std::vector<double> unmoved(platform.parameters().size());
    const auto residuals_after = [&](const std::vector<double>& step) {
      return residuals(moved(platform, step));
    };
    return moved(platform,
                 minimise_squares(residuals_after, unmoved,
                                  {.slope_step = 0.05, .iterations = calibration_iterations}));
  }

  // Each shape runs on other nodes, so what a whole shape is off by bounds how much nodes differ.
  std::optional<double> variability_across_nodes(const Platform& platform) const {
    const auto values = errors(platform);
    std::map<int, std::vector<double>> by_nodes;
    for (size_t i = 0; i < rows_.size(); ++i)
      by_nodes[rows_[i].cell.shape.nodes].push_back(values[i]);
    std::vector<double> offsets;
    for (const auto& entry : by_nodes) offsets.push_back(median(entry.second));
    // More than this is a fault of the model or of the run.
    constexpr double plausible = 0.05;
    if (offsets.size() < 2) return std::nullopt;
    return std::min(standard_deviation(offsets), plausible);
  }

 private:
  static Platform moved(Platform platform, const std::vector<double>& step) {
    size_t i = 0;
    for (double* value : platform.parameters()) *value *= std::exp(step[i++]);
    for (auto& path : platform.paths) path.lanes = std::max(path.lanes, 1.0);
    return platform;
  }

  // Their squares add up to a loss that grows only linearly for outliers, plus a pull to nominal.
  std::vector<double> residuals(Platform platform) const {
    constexpr double usual_error = 0.1;
    constexpr double pull = 0.1;
    std::vector<double> values = errors(platform);
    for (double& value : values)
      value /= std::pow(1 + value * value / (usual_error * usual_error), 0.25);
    Platform nominal = nominal_;
    const auto usual = nominal.parameters();
    const auto fitted = platform.parameters();
    for (size_t i = 0; i < usual.size(); ++i)
      values.push_back(pull * std::log(*fitted[i] / *usual[i]));
    return values;
  }

  Platform nominal_;
  std::vector<FittedRow> rows_;
  std::vector<ProtocolMeasurement> pings_;
};

}  // namespace

Calibration calibrate(const Platform& nominal, const Dataset& dataset) {
  Platform platform = nominal;
  Replicates rows = usable_rows(dataset, platform.statistic);
  if (Replicates means = usable_rows(dataset, Statistic::rank_mean); means.size() > rows.size()) {
    platform.statistic = Statistic::rank_mean;
    rows = std::move(means);
  }
  std::vector<ProtocolMeasurement> pings;
  std::vector<Bytes> thresholds{4 * KiB, 8 * KiB, 16 * KiB, 32 * KiB, 64 * KiB, 256 * KiB};
  // Collectives mostly use non-blocking sends. A threshold seen between nodes counts most.
  for (const auto& row : dataset.protocols) {
    if (row.send != Send::nonblocking || row.protocol != Protocol::site_default) continue;
    pings.push_back(row);
    if (row.default_threshold && (row.path == Path::inter || thresholds.size() > 1)) {
      thresholds = {*row.default_threshold};
    }
  }
  if (rows.empty() && pings.empty()) {
    throw InputError("the dataset of {} has no measured rows of tuned's algorithms to calibrate on",
                     cite(dataset.machine.name));
  }
  platform.time_variability = variability_over_time(rows).value_or(platform.time_variability);
  const PlatformFit fit(nominal, rows_to_fit(rows, layouts_in(dataset.measurements)), pings);
  platform.threshold = thresholds[thresholds.size() / 2];
  platform = fit.improve(platform);
  std::map<double, Bytes> by_loss;
  for (const Bytes threshold : thresholds) {
    platform.threshold = threshold;
    by_loss.emplace(fit.loss(platform), threshold);
  }
  platform.threshold = by_loss.begin()->second;
  platform.node_variability =
      fit.variability_across_nodes(platform).value_or(platform.node_variability);
  platform = fit.improve(platform);
  std::vector<double> errors = fit.errors(platform);
  for (double& error : errors) error = std::abs(std::expm1(error));
  return {platform, static_cast<int>(errors.size()), median(errors)};
}

}  // namespace hatmpi
