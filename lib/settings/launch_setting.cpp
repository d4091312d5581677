#include "settings/launch_setting.hpp"

#include <fmt/format.h>

#include "machine/site_defaults.hpp"

namespace hatmpi {
namespace {

constexpr std::array<Bytes, 7> raced_sizes{8, 80, 640, 5120, 40960, 327680, 2621440};
// Beyond this, a call takes too long for what it adds.
constexpr Bytes largest_raced_buffer = 16 * MiB;

int first_nodes_of(Scope scope, const Shape& job) {
  const int nodes = scope == Scope::job ? job.nodes : scope == Scope::two_nodes ? 2 : 1;
  return nodes < job.nodes ? nodes : 0;
}

void add_points(Traffic traffic, Bytes from_bytes, const Shape& job, int first_nodes,
                std::vector<TrafficPoint>& points) {
  const bool between_nodes = traffic == Traffic::send_inter || traffic == Traffic::isend_inter;
  const bool within_a_node = traffic < Traffic::send_inter;
  if ((between_nodes && job.nodes < 2) || (within_a_node && job.ranks_per_node() < 2)) return;
  for (const Bytes bytes : raced_sizes) {
    const TrafficPoint point{job, traffic, traffic == Traffic::barrier ? 0 : bytes, first_nodes};
    if (point.ranks() > 1 && bytes >= from_bytes && bytes_sent(point) <= largest_raced_buffer &&
        !contains(points, point))
      points.push_back(point);
  }
}

}  // namespace

bool LaunchSetting::sets_any(std::string_view prefix) const {
  return std::any_of(variables.begin(), variables.end(),
                     [&](const auto& entry) { return entry.first.starts_with(prefix); });
}

bool LaunchSetting::brings_a_component() const {
  return replaces_transport(stage) ||
         std::any_of(variables.begin(), variables.end(), [](const auto& entry) {
           return entry.first.ends_with("_priority") && entry.second != "0";
         });
}

void add_variables(Environment& variables, const Environment& more) {
  for (const auto& [name, value] : more) {
    std::string& now = variables[name];
    now = name.ends_with("_TUNE") && !now.empty() ? now + "#" + value : value;
  }
}

Environment variables_of(const LaunchSettings& settings) {
  Environment variables;
  for (const auto& setting : settings) add_variables(variables, setting.variables);
  return variables;
}

std::string describe(const LaunchSetting& setting) {
  if (setting.variables.size() != 1) return setting.label;
  return setting.variables.begin()->first + "=" + setting.variables.begin()->second;
}

std::string label_of(const LaunchSettings& settings, const std::string& more) {
  Strings parts;
  for (const auto& setting : settings) parts.push_back(setting.label);
  if (more != default_label || parts.empty()) parts.push_back(more);
  return join(parts, "/");
}

Environment stage_variables(Stage stage) {
  if (stage != Stage::ucc) return {};
  return {{"OMPI_MCA_coll_ucc_enable", "1"},
          {"OMPI_MCA_coll_ucc_priority", "100"},
          {"OMPI_MCA_coll_ucc_cts", "allreduce,reduce"}};
}

Machine machine_under(Machine machine, const LaunchSettings& settings) {
  const Environment variables = variables_of(settings);
  if (const Text pml = variable(variables, "OMPI_MCA_pml")) machine.stack.pml = pml;
  for (const std::string name : {"han", "adapt", "xhc", "acoll"}) {
    const Text priority = variable(variables, "OMPI_MCA_coll_" + name + "_priority");
    if (!priority) continue;
    machine.stack.coll = coll_components(machine);
    std::erase(machine.stack.coll, name);
    if (priority != "0") machine.stack.coll.insert(machine.stack.coll.begin(), name);
  }
  for (const auto collective : tunable_collectives()) {
    if (variables.contains(han_handover_variable(collective)))
      machine.site_han_rules[collective][HanLevel::global_communicator] = {{1, {{0, "tuned"}}}};
  }
  return machine;
}

LaunchSettings without_idle(const Machine& machine, LaunchSettings settings) {
  const Machine running = machine_under(machine, settings);
  std::erase_if(settings, [&](const LaunchSetting& setting) {
    return (setting.sets_any("UCX_") && running.stack.pml != "ucx") ||
           (setting.sets_any("OMPI_MCA_coll_han_") && !contains(coll_components(running), "han"));
  });
  return settings;
}

std::vector<TrafficPoint> points_for(const LaunchSetting& setting, const Shape& job) {
  const Effect& effect = setting.effect;
  std::vector<TrafficPoint> points;
  for (const Traffic traffic : effect.traffic) {
    add_points(traffic, effect.from_bytes, job, first_nodes_of(effect.scope, job), points);
    if (is_for_collectives(setting.stage) && effect.scope == Scope::job)
      add_points(traffic, effect.from_bytes, job, first_nodes_of(Scope::two_nodes, job), points);
  }
  for (const Traffic traffic : effect.indirectly) add_points(traffic, 0, job, 0, points);
  if (points.empty() || !setting.brings_a_component()) return points;
  for (const Traffic overhead : overheads) points.push_back({job, overhead});
  return points;
}

bool aims_at(const Effect& effect, const TrafficPoint& point) {
  return contains(effect.traffic, point.traffic) &&
         point.first_nodes == first_nodes_of(effect.scope, point.job);
}

}  // namespace hatmpi
