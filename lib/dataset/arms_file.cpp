#include "dataset/arms_file.hpp"

#include "machine/machine_file.hpp"
#include "settings/setting_document.hpp"

namespace hatmpi {
namespace {

constexpr int arms_format = 1;
constexpr size_t most_arms = 4096;

Document points_document(const std::vector<TrafficPoint>& points) {
  std::map<TrafficPoint, std::vector<Bytes>> sizes;
  for (const auto& [job, traffic, bytes, first_nodes] : points)
    sizes[{job, traffic, 0, first_nodes}].push_back(bytes);
  Document list = Document::array();
  for (const auto& [kind, bytes] : sizes) {
    list.push_back({{"nodes", kind.job.nodes},
                    {"ranks_per_node", kind.job.ranks_per_node()},
                    {"traffic", name_of(kind.traffic)},
                    {"bytes", bytes}});
    if (kind.first_nodes > 0) list.back()["first_nodes"] = kind.first_nodes;
  }
  return list;
}

void add_points_in(const YamlNode& entry, std::vector<TrafficPoint>& points) {
  entry.allow_only({"nodes", "ranks_per_node", "traffic", "bytes", "first_nodes"});
  const int nodes = entry.at("nodes").count(1, max_ranks);
  TrafficPoint point{{nodes * entry.at("ranks_per_node").count(1, max_ranks / nodes), nodes},
                     entry.at("traffic").one_of<Traffic>()};
  if (const auto* first = entry.find("first_nodes")) point.first_nodes = first->count(0, nodes);
  for (const auto& size : entry.at("bytes").items()) {
    point.bytes = size.integer(0, max_message_bytes);
    points.push_back(point);
  }
}

RaceArm arm_in(const YamlNode& entry) {
  entry.allow_only({"label", "baseline", "variables", "setting", "points"});
  RaceArm arm{lower(entry.at("label").text()), {}, {}, lower(entry.at("baseline").text())};
  for (const auto& item : entry.at("variables").items()) {
    item.allow_only({"variable", "value"});
    arm.variables[variable_in(item.at("variable"))] = plain_value_in(item.at("value"));
  }
  if (arm.variables.empty()) entry.fail("variables is empty");
  for (const auto& item : entry.at("points").items()) add_points_in(item, arm.points);
  if (const auto* setting = entry.find("setting")) {
    arm.setting = setting_in(*setting, {});
    arm.setting->variables = arm.variables;
  }
  return arm;
}

}  // namespace

std::vector<RaceArm> load_arms(const fs::path& dataset) {
  if (!fs::exists(dataset / arms_file)) return {};
  const YamlNode root = YamlNode::load(dataset / arms_file);
  root.require_format(arms_format);
  root.allow_only({"format", "arms"});
  if (root.items_at("arms").size() > most_arms)
    root.fail("there are more than the limit of " + std::to_string(most_arms) + " arms");
  std::vector<RaceArm> arms;
  for (const auto& entry : root.items_at("arms")) arms.push_back(arm_in(entry));
  return arms;
}

std::string arms_text(const std::vector<RaceArm>& arms) {
  Document list = Document::array();
  for (const auto& arm : arms) {
    Document entry{{"label", arm.label}, {"baseline", arm.baseline}};
    for (const auto& [name, value] : arm.variables)
      entry["variables"].push_back({{"variable", name}, {"value", value}});
    if (arm.setting) entry["setting"] = setting_document(*arm.setting);
    entry["points"] = points_document(arm.points);
    list.push_back(entry);
  }
  return to_yaml({{"format", arms_format}, {"arms", list}});
}

}  // namespace hatmpi
