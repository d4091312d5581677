#include "dataset/dataset.hpp"

#include <set>

#include "machine/differences.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::optional<Layout> layout_holding(const std::set<Shape>& jobs) {
  std::set<int> densities;
  int nodes = 0;
  for (const Shape& job : jobs) {
    densities.insert(job.ranks_per_node());
    nodes = std::max(nodes, job.nodes);
  }
  if (densities.empty()) return std::nullopt;
  return Layout{nodes, {densities.begin(), densities.end()}};
}

std::vector<TrafficPoint> points_in(const Shape& job, std::vector<TrafficPoint> points) {
  std::erase_if(points, [&](const TrafficPoint& point) { return point.job != job; });
  return points;
}

}  // namespace

const RaceArm* find_arm(const Dataset& dataset, const std::string& label) {
  const auto found = std::find_if(dataset.arms.begin(), dataset.arms.end(),
                                  [&](const RaceArm& arm) { return arm.label == label; });
  return found != dataset.arms.end() ? &*found : nullptr;
}

void add_arms(Dataset& dataset, const std::vector<RaceArm>& arms) {
  for (const auto& arm : arms) {
    const RaceArm* known = find_arm(dataset, arm.label);
    if (known == nullptr) {
      dataset.arms.push_back(arm);
      continue;
    }
    std::vector<TrafficPoint> more = arm.points;
    std::erase_if(more,
                  [&](const auto& point) { return !points_in(point.job, known->points).empty(); });
    append(dataset.arms[known - dataset.arms.data()].points, more);
  }
}

std::vector<TrafficPoint> raced_points(const Dataset& dataset, const std::string& label,
                                       const Shape& job) {
  if (const RaceArm* arm = find_arm(dataset, label)) {
    if (auto stored = points_in(job, arm->points); !stored.empty()) return stored;
  }
  std::set<TrafficPoint> timed;
  for (const auto& row : dataset.traffic) {
    if (row.point.job == job && row.settings == label) timed.insert(row.point);
  }
  return {timed.begin(), timed.end()};
}

Dataset merge(const std::vector<Dataset>& datasets) {
  Dataset merged{datasets.at(0).machine};
  int launches = 0;
  for (const auto& dataset : datasets) {
    const std::string change = describe_stale(differences(merged.machine, dataset.machine));
    if (!change.empty()) {
      throw InputError("the datasets {} and {} are from different machines: {}",
                       cite(merged.machine.name), cite(dataset.machine.name), change);
    }
    fill_unknown(merged.machine, dataset.machine);
    const int earlier_launches = launches;
    for (Measurement row : dataset.measurements) {
      if (row.launch > 0) row.launch += earlier_launches;
      launches = std::max(launches, row.launch);
      merged.measurements.push_back(std::move(row));
    }
    for (TrafficTiming row : dataset.traffic) {
      row.launch += earlier_launches;
      launches = std::max(launches, row.launch);
      merged.traffic.push_back(std::move(row));
    }
    add_arms(merged, dataset.arms);
    append(merged.protocols, dataset.protocols);
    append(merged.withdrawals, dataset.withdrawals);
    if (std::tie(dataset.run.date, dataset.run.hosts) > std::tie(merged.run.date, merged.run.hosts))
      merged.run = dataset.run;
  }
  return merged;
}

std::vector<int> layouts_in(const std::vector<Measurement>& measurements) {
  std::map<Shape, int> unexplained;
  std::set<int> recorded;
  for (const auto& row : measurements) {
    if (row.layout > 0)
      recorded.insert(row.layout);
    else
      ++unexplained[row.cell.shape];
  }
  std::vector<int> layouts(recorded.rbegin(), recorded.rend());
  while (true) {
    std::erase_if(unexplained, [&](const auto& entry) {
      return std::any_of(layouts.begin(), layouts.end(),
                         [&](int layout) { return entry.first.fits(layout); });
    });
    std::set<int> candidates;
    for (const auto& entry : unexplained) candidates.insert(entry.first.ranks_per_node());
    std::pair<int, int> best{0, 0};
    for (const int candidate : candidates) {
      int rows = 0;
      for (const auto& [shape, count] : unexplained) rows += shape.fits(candidate) ? count : 0;
      best = std::max(best, {rows, candidate});
    }
    // What is left, such as 9 ranks on 4 nodes, is no packing of full nodes.
    if (best.first == 0) return layouts;
    layouts.push_back(best.second);
  }
}

std::optional<Layout> layout_of(const Dataset& dataset) {
  const std::vector<int> layouts = layouts_in(dataset.measurements);
  if (layouts.empty()) return std::nullopt;
  // Only layouts that bench was asked for are meant to share one bundle.
  std::set<int> wanted{layouts[0]};
  for (const auto& row : dataset.measurements) {
    if (row.layout > 0) wanted.insert(row.layout);
  }
  Layout layout{1, {wanted.begin(), wanted.end()}};
  for (const auto& row : dataset.measurements) {
    for (const int ranks_per_node : wanted) {
      if (row.cell.shape.fits(ranks_per_node))
        layout.nodes = std::max(layout.nodes, row.cell.shape.nodes);
    }
  }
  return layout;
}

std::optional<Layout> layout_of(const std::vector<ProtocolMeasurement>& protocols) {
  return layout_holding(jobs_in(protocols));
}

std::optional<Layout> layout_of(const std::vector<TrafficTiming>& traffic) {
  return layout_holding(jobs_in(traffic));
}

std::set<Shape> jobs_in(const std::vector<ProtocolMeasurement>& protocols) {
  std::set<Shape> jobs;
  for (const auto& row : protocols) {
    if (row.job) jobs.insert(*row.job);
  }
  return jobs;
}

std::set<Shape> jobs_in(const std::vector<TrafficTiming>& traffic) {
  std::set<Shape> jobs;
  for (const auto& row : traffic) jobs.insert(row.point.job);
  return jobs;
}

}  // namespace hatmpi
