#include "rehearsal/truth.hpp"

#include <cmath>

#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

// Log time, by the log of the size.
using LogCurve = std::map<double, double>;
using CurvesByChoice = std::map<Choice, LogCurve>;

// Straight between the entries, and level beyond them.
template <typename Value, typename Read>
double interpolate(const std::map<double, Value>& points, double at, const Read& read) {
  const auto above = points.lower_bound(at);
  if (above == points.begin()) return read(above->second);
  const auto below = std::prev(above);
  if (above == points.end()) return read(below->second);
  return std::lerp(read(below->second), read(above->second),
                   (at - below->first) / (above->first - below->first));
}

double log_size(Bytes bytes) { return std::log(static_cast<double>(bytes + 1)); }

// Beyond the recording, time grows with the size.
double log_time_on(const LogCurve& curve, Bytes bytes) {
  return interpolate(curve, log_size(bytes), std::identity()) +
         std::max(log_size(bytes) - curve.rbegin()->first, 0.0);
}

double log_time_in(const CurvesByChoice& curves, const Choice& choice, Bytes bytes) {
  if (const auto found = curves.find(choice.without_parameters()); found != curves.end())
    return log_time_on(found->second, bytes);
  double slowest = 0;
  for (const auto& entry : curves) slowest = std::max(slowest, log_time_on(entry.second, bytes));
  return slowest + std::log(2);
}

}  // namespace

double textbook_time(const Cell& cell, const Choice& /*choice*/) {
  const Bytes moved = buffer_bytes(cell.collective, cell.shape.ranks, cell.bytes);
  return 2 * std::log2(cell.shape.ranks) + static_cast<double>(moved) / 2000;
}

Truth recorded_truth(const Dataset& recording) {
  std::map<Collective, std::map<double, CurvesByChoice>> curves;
  for (const auto& [cell, times] : tabulate(recording.measurements)) {
    for (const auto& [choice, timing] : times) {
      if (choice.is_default()) continue;
      curves[cell.collective][std::log(cell.shape.ranks)][choice][log_size(cell.bytes)] =
          std::log(timing.time_us);
    }
  }
  return [curves](const Cell& cell, const Choice& choice) {
    if (!curves.contains(cell.collective)) return textbook_time(cell, choice);
    return std::exp(interpolate(
        curves.at(cell.collective), std::log(cell.shape.ranks),
        [&](const CurvesByChoice& at_ranks) { return log_time_in(at_ranks, choice, cell.bytes); }));
  };
}

Truth planted_truth(Truth base, const Machine& machine,
                    std::function<double(const Cell&, const Choice&)> speedup) {
  return [base = std::move(base), machine, speedup = std::move(speedup)](const Cell& cell,
                                                                         const Choice& choice) {
    const Choice usual = tuned_default(machine, cell);
    return base(cell, usual) / (choice == usual ? 1 : speedup(cell, choice));
  };
}

}  // namespace hatmpi
