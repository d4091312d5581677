#pragma once

#include "machine/machine.hpp"
#include "settings/traffic.hpp"

// One value of something that is fixed when a job starts.
namespace hatmpi {

// In the order in which they are settled. The rendezvous threshold comes just before `collectives`.
// `ucc` picks the algorithm with which UCC then competes for rules, where the site has it off.
enum class Stage { transport, protocol, other_pml, collectives, ucc };
constexpr auto spellings(Stage) {
  return std::array{"transport", "protocol", "other_pml", "collectives", "ucc"};
}
inline bool is_for_collectives(Stage stage) { return stage >= Stage::collectives; }
// These override what a site has chosen, and are tried only under --stack. They can also change the
// time of empty messages, which is then no control.
inline bool replaces_transport(Stage stage) {
  return stage == Stage::transport || stage == Stage::other_pml;
}

// How many of a job's nodes a setting is judged on.
enum class Scope { job, two_nodes, one_node };
constexpr auto spellings(Scope) { return std::array{"job", "two_nodes", "one_node"}; }

// What a setting can change.
struct Effect {
  // It must gain on these, and lose on none of them.
  std::vector<Traffic> traffic;
  // These are built on them, and only must not lose.
  std::vector<Traffic> indirectly = {};
  Bytes from_bytes = 0;
  Scope scope = Scope::job;
};

struct LaunchSetting {
  // Such as "ucx_zcopy_thresh=131072". Datasets name it so.
  std::string label;
  Stage stage{};
  Environment variables;
  Effect effect;
  // It could fail in a job with more ranks than this, and is set only in those known to be smaller.
  std::optional<int> most_ranks = {};
  // Once it has been raced.
  double speedup = 1;

  // Of the settings with one name, only one can be in force.
  std::string name() const { return label.substr(0, label.find('=')); }
  bool sets_any(std::string_view prefix) const;
  // Whether jobs then set up another component or transport, which can slow their start.
  bool brings_a_component() const;
  // It acts only where a rule hands a call to UCC, and is verified as part of that rule.
  bool serves_rules() const { return stage == Stage::ucc; }
};

using LaunchSettings = std::vector<LaunchSetting>;

// UCC's score strings are joined, and any other variable is replaced.
void add_variables(Environment& variables, const Environment& more);
Environment variables_of(const LaunchSettings& settings);
// Such as "UCX_ZCOPY_THRESH=131072".
std::string describe(const LaunchSetting& setting);
// For a dataset: the settings' labels and then `more`, or "default" when there is nothing.
std::string label_of(const LaunchSettings& settings, const std::string& more = default_label);

// What all jobs of a stage's races need, so that its settings act.
Environment stage_variables(Stage stage);

// The machine as jobs under those settings find it.
Machine machine_under(Machine machine, const LaunchSettings& settings);
// Without those that are for a pml or a component which the rest do not leave in use.
LaunchSettings without_idle(const Machine& machine, LaunchSettings settings);

// Where the setting is timed in one job: on its scope at sizes a factor of eight apart and, for a
// collective, on a smaller communicator too.
std::vector<TrafficPoint> points_for(const LaunchSetting& setting, const Shape& job);
// Whether a point of the setting is one of those on which it must gain.
bool aims_at(const Effect& effect, const TrafficPoint& point);

}  // namespace hatmpi
