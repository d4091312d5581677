#pragma once

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "dataset/run_record.hpp"
#include "machine/machine.hpp"
#include "openmpi/assumptions.hpp"
#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"
#include "settings/launch_setting.hpp"

namespace hatmpi {

// Most trusted first. Only the times of protocols can be `inferred`, from a log of UCX's default.
// What is `counted` rests on the number of messages, and on no time at all.
enum class Origin { measured, simulated, inferred, counted, predicted, site_default };
constexpr auto spellings(Origin) {
  return std::array{"measured", "simulated", "inferred", "counted", "predicted", "default"};
}

enum class Statistic { slowest_rank, rank_mean };
constexpr auto spellings(Statistic) { return std::array{"slowest_rank", "rank_mean"}; }

// A row of measurements.csv.
struct Measurement {
  Cell cell;
  Choice choice;
  double time_us = 0;
  Statistic statistic = Statistic::slowest_rank;
  std::int64_t samples = 1;
  Origin origin = Origin::measured;
  // Rows with the same launch and batch were timed in turns, so their ratios hold even when the
  // machine's speed drifts. Zero when unknown.
  int launch = 0;
  int batch = 0;
  // The standard error of the time, as a share of it.
  std::optional<double> spread;
  // The label of the launch-time settings and the threshold in force.
  std::string settings;
  // Who served the call.
  std::optional<Component> component;
  // The ranks per node of the whole job. Zero when unknown.
  int layout = 0;
};

enum class Protocol { eager, rendezvous, site_default };
constexpr auto spellings(Protocol) { return std::array{"eager", "rendezvous", "default"}; }

// A row of thresholds.csv.
struct ProtocolMeasurement {
  Path path{};
  Send send{};
  Protocol protocol{};
  Bytes bytes = 0;
  double time_us = 0;
  std::int64_t samples = 1;
  std::optional<double> spread;
  // The first size that goes by rendezvous by default, where it was observed.
  std::optional<Bytes> default_threshold;
  // The job whose endpoints and ranks per node UCX was told of, where that is known.
  std::optional<Shape> job;
  Origin origin = Origin::measured;
};

// An entry of arms.yaml: variables that are raced against a baseline, on the traffic that they can
// affect.
struct RaceArm {
  std::string label;
  Environment variables;
  std::vector<TrafficPoint> points;
  // The label of the jobs that it is compared with.
  std::string baseline = default_label;
  // Unset for a threshold.
  std::optional<LaunchSetting> setting = {};
  // Of the bundle that it is judged for, and so not stored.
  bool is_for_profiles = false;
};

// A row of traffic.csv: a real job's time under launch-time settings.
struct TrafficTiming {
  TrafficPoint point;
  // Their label, or "default".
  std::string settings;
  int launch = 0;
  // Unset when the job hung, died or gave a wrong result.
  std::optional<double> time_us;
  // The time of empty messages beside it, which shows the launch's luck.
  double control_us = 1;
};

// `hcoll` turns it off altogether, and `hcoll_switch` for one collective.
enum class ChangeKind { rule, threshold, hcoll, hcoll_switch, launch };
constexpr auto spellings(ChangeKind) {
  return std::array{"rule", "threshold", "hcoll", "hcoll_switch", "launch"};
}

// One thing that a bundle changes, and that can be withdrawn by itself: a rule, or some variables.
struct Change {
  ChangeKind kind = ChangeKind::rule;
  Collective collective{};
  // These five are for a rule, which holds up to but not at `to_bytes`.
  Choice choice = {};
  int min_ranks = 2;
  int max_ranks = hatmpi::max_ranks;
  Bytes from_bytes = 0;
  Bytes to_bytes = max_message_bytes;
  // A launch-time setting's. In a verdict, "fast" marks a threshold of that level.
  std::string label = {};

  // The rest is what changes_in() knows of it. A verdict keeps none of that.
  Environment variables = {};
  std::optional<LaunchSetting> setting = {};
  // The collectives that it can slow without aiming at them.
  std::vector<Collective> reaches = {};
  Assumptions assumes = {};

  bool is_rule() const { return kind == ChangeKind::rule; }
  auto identity() const {
    return std::tie(kind, collective, choice, min_ranks, max_ranks, from_bytes, to_bytes, label);
  }
  auto operator<=>(const Change& other) const { return identity() <=> other.identity(); }
  bool operator==(const Change& other) const { return identity() == other.identity(); }
};

// A row of verdicts.csv: a change that failed verification, and must not come back.
struct Withdrawal {
  Change change;
  // What it was timed at. Unset when it broke a legal call.
  std::optional<double> speedup;
};

struct Dataset {
  Machine machine;
  std::vector<Measurement> measurements;
  std::vector<ProtocolMeasurement> protocols;
  std::vector<Withdrawal> withdrawals;
  std::vector<TrafficTiming> traffic;
  RunRecord run = {};
  // Release 0.2.0 stored none.
  std::vector<RaceArm> arms = {};
};

// Null when the dataset has no arm of that label.
const RaceArm* find_arm(const Dataset& dataset, const std::string& label);
// An arm that is there already keeps what it has, and gains only the points of other jobs.
void add_arms(Dataset& dataset, const std::vector<RaceArm>& arms);
// The points at which the label was raced in that job: those that were stored, or else those that
// its rows show.
std::vector<TrafficPoint> raced_points(const Dataset& dataset, const std::string& label,
                                       const Shape& job);

// Several datasets of one machine as one, with the latest run's record. Throws InputError when
// their machines differ.
Dataset merge(const std::vector<Dataset>& datasets);
// The ranks per node that explain the rows, those that explain most first.
std::vector<int> layouts_in(const std::vector<Measurement>& measurements);
// The jobs that a dataset speaks for; nothing when it has no collective rows.
std::optional<Layout> layout_of(const Dataset& dataset);
// The jobs in which eager and rendezvous were compared; nothing when the rows do not say.
std::optional<Layout> layout_of(const std::vector<ProtocolMeasurement>& protocols);
std::optional<Layout> layout_of(const std::vector<TrafficTiming>& traffic);
std::set<Shape> jobs_in(const std::vector<ProtocolMeasurement>& protocols);
std::set<Shape> jobs_in(const std::vector<TrafficTiming>& traffic);

}  // namespace hatmpi
