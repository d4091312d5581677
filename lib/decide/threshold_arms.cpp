#include "decide/threshold_arms.hpp"

#include <cmath>
#include <set>
#include <utility>

namespace hatmpi {
namespace {

// Beyond these, a call takes too long for what it adds.
constexpr Bytes largest_raced_message = 4 * MiB;
constexpr Bytes largest_raced_block = 320 * KiB;

// One to an octave, off the values that thresholds take, so that arms share the default's
// timings. A range between two of them gets a size of its own.
std::vector<Bytes> sizes_that_change(std::pair<Path, Send> key, const ProtocolCurve& curve,
                                     Bytes threshold, const ThresholdLimits& limits) {
  const Bytes low = std::min(threshold, curve.default_threshold);
  const Bytes high = std::max(threshold, curve.default_threshold);
  const auto counts = [&](Bytes bytes) {
    return low <= bytes && bytes < high && limits.weight_at(key, bytes) > 0;
  };
  std::vector<Bytes> sizes;
  for (Bytes bytes = 320; bytes < largest_raced_message; bytes *= 2) {
    if (counts(bytes)) sizes.push_back(bytes);
  }
  if (!sizes.empty()) return sizes;
  for (const auto& entry : curve.sizes) {
    if (counts(entry.first)) return {entry.first};
  }
  const Bytes whole_elements = (low + 7) / 8 * 8;
  return counts(whole_elements) ? std::vector{whole_elements} : sizes;
}

std::vector<Traffic> traffic_using(std::pair<Path, Send> key, const Shape& job, bool for_site) {
  const auto [path, send] = key;
  std::vector<Traffic> kinds{pairs_on(path, send)};
  if (path == Path::intra && job.ranks_per_node() > 2)
    kinds.push_back(send == Send::blocking ? Traffic::send_near : Traffic::isend_near);
  if (send != Send::blocking) append(kinds, {Traffic::halo, Traffic::staggered_halo});
  if (for_site) append(kinds, {Traffic::alltoall_in_groups, Traffic::allreduce});
  if (for_site && ranks_in_column(job.ranks) > 1)
    append(kinds, {Traffic::alltoall_in_columns, Traffic::allreduce_in_rows});
  return kinds;
}

}  // namespace

RaceArm threshold_arm(const Thresholds& thresholds, const std::vector<ProtocolMeasurement>& rows,
                      const std::vector<Shape>& jobs, const ThresholdLimits& limits,
                      const LaunchSettings& before) {
  std::set<TrafficPoint> points;
  for (const Shape& job : jobs) {
    for (const auto& [key, curve] : protocol_curves(rows, job)) {
      const auto threshold = thresholds.in_force(key.first, key.second);
      if (!threshold) continue;
      if (key.second == Send::nonblocking && *threshold != curve.default_threshold &&
          limits.weight_at(key, *threshold) > 0 && limits.weight_at(key, *threshold - 1) > 0)
        points.insert({job, uneven_on(key.first), *threshold});
      for (const Bytes bytes : sizes_that_change(key, curve, *threshold, limits)) {
        for (const Traffic traffic : traffic_using(key, job, limits.weights.empty())) {
          if (collective_of(traffic) != Collective::alltoall || bytes <= largest_raced_block)
            points.insert({job, traffic, bytes});
        }
      }
    }
  }
  return {label_of(before, thresholds.label()),
          thresholds.variables(),
          {points.begin(), points.end()},
          label_of(before)};
}

RaceArm as_raced(RaceArm arm, const Dataset& dataset, bool for_site) {
  std::map<Shape, std::vector<TrafficPoint>> by_job;
  for (const auto& point : std::exchange(arm.points, {})) by_job[point.job].push_back(point);
  for (auto& [job, wanted] : by_job) {
    const std::vector<TrafficPoint> raced = raced_points(dataset, arm.label, job);
    std::set<Traffic> kinds;
    for (const auto& point : raced) kinds.insert(point.traffic);
    if (for_site && std::any_of(kinds.begin(), kinds.end(), collective_of)) wanted = raced;
    if (!for_site && !raced.empty()) {
      std::erase_if(wanted, [&](const TrafficPoint& point) {
        return point.traffic >= Traffic::halo && !kinds.contains(point.traffic);
      });
    }
    append(arm.points, wanted);
  }
  return arm;
}

std::vector<Shape> jobs_that_speak_for(const Layout& layout, const std::set<Shape>& measured) {
  std::vector<Shape> jobs;
  for (const Shape& wanted : jobs_of(layout)) {
    std::set<std::pair<double, Shape>> by_distance;
    for (const Shape& job : measured) {
      if (job.ranks_per_node() == wanted.ranks_per_node() && (job.nodes > 1 || wanted.nodes == 1))
        by_distance.emplace(std::abs(std::log(1.0 * job.nodes / wanted.nodes)), job);
    }
    if (by_distance.empty()) return {};
    jobs.push_back(by_distance.begin()->second);
  }
  return jobs;
}

}  // namespace hatmpi
