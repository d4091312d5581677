#include "probe/survey.hpp"

#include "machine/differences.hpp"
#include "machine/machine_file.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view report_tag = "@hatmpi-node ";
constexpr size_t report_piece_bytes = 900;

struct NodeGroup {
  Probe probe;
  Strings hosts;
};

Probe read_report(const std::string& host, const std::string& text) {
  try {
    const YamlNode report = YamlNode::parse(text, host);
    return {read_machine(report.at("machine")), report.texts_at("warnings")};
  } catch (const InputError& error) {
    throw RunError("the report of node {} is damaged: {}", host, error.what());
  }
}

std::vector<NodeGroup> group_alike(const std::map<std::string, std::string>& reports) {
  std::vector<NodeGroup> groups;
  for (const auto& [host, text] : reports) {
    const Probe probe = read_report(host, text);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const NodeGroup& other) {
      return describe_stale(differences(other.probe.machine, probe.machine)).empty();
    });
    if (group == groups.end()) group = groups.insert(group, {probe, {}});
    group->hosts.push_back(host);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.hosts.size() > b.hosts.size(); });
  return groups;
}

}  // namespace

Strings node_report_command() { return {this_program().string(), "probe", "--node-report"}; }

Strings node_report(const Probe& probe) {
  const std::string text = trim(
      to_json({{"machine", machine_document(probe.machine)}, {"warnings", probe.warnings}}, -1));
  Strings lines;
  for (size_t start = 0; start < text.size(); start += report_piece_bytes) {
    lines.push_back(
        fmt::format("{}{} {}", report_tag, host_name(), text.substr(start, report_piece_bytes)));
  }
  return lines;
}

Survey survey_nodes(const Command& launch, int nodes, double timeout_seconds) {
  const Outcome outcome = run(launch, timeout_seconds);
  std::map<std::string, std::string> reports;
  for (const auto& line : lines_of(outcome.output)) {
    const size_t tag = line.find(report_tag);
    const size_t gap = line.find(' ', tag + report_tag.size());
    if (tag == std::string::npos || gap == std::string::npos) continue;
    reports[line.substr(tag + report_tag.size(), gap - tag - report_tag.size())] +=
        line.substr(gap + 1);
  }
  if (outcome.status != 0 || std::ssize(reports) != nodes) {
    throw RunError(
        "{} reached {} of {} nodes: {}", launch.words[0], reports.size(), nodes,
        outcome.timed_out ? "it timed out" : last_words(outcome.errors + outcome.output));
  }
  const auto groups = group_alike(reports);
  Survey survey{groups[0].probe, {}};
  for (size_t i = 1; i < groups.size(); ++i) {
    survey.odd_nodes.push_back(
        fmt::format("{} differ{} from {}: {}", join(groups[i].hosts, ","),
                    groups[i].hosts.size() == 1 ? "s" : "", groups[0].hosts[0],
                    describe_stale(differences(survey.machine, groups[i].probe.machine))));
  }
  return survey;
}

Survey survey_allocation(const Launcher& launcher, int nodes) {
  const bool here = nodes == 1 && !launcher.allocation.is_given();
  Survey survey =
      here ? Survey{probe_this_node(launcher.environment), {}}
           : survey_nodes(launcher.command({nodes, 1, false, false}, node_report_command(),
                                           ucx_variables(launcher.environment)),
                          nodes, 300);
  append(survey.warnings, override_warnings(launcher.environment));
  return survey;
}

}  // namespace hatmpi
