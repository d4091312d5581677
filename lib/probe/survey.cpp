#include "probe/survey.hpp"

#include <functional>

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
    return {read_machine(report.at("machine")), report.texts_at("warnings"),
            report.at("can_run_mpi").count(0, 1) == 1, report.at("usable_cores").count(0, 16384)};
  } catch (const InputError& error) {
    throw RunError("the report of node {} is damaged: {}", host, error.what());
  }
}

std::string some_of(const Strings& hosts) {
  constexpr std::ptrdiff_t most_named = 20;
  if (std::ssize(hosts) <= most_named) return join(hosts, ",");
  return fmt::format("{} and {} more", join({hosts.begin(), hosts.begin() + most_named}, ","),
                     std::ssize(hosts) - most_named);
}

// Most nodes say exactly the same, which is then read once.
std::vector<NodeGroup> read_reports(const std::map<std::string, std::string>& reports) {
  std::vector<NodeGroup> groups;
  std::map<std::string_view, size_t> places;
  for (const auto& [host, text] : reports) {
    const auto [place, added] = places.emplace(text, groups.size());
    if (added) groups.push_back({read_report(host, text), {}});
    groups[place->second].hosts.push_back(host);
  }
  return groups;
}

// Nodes that are alike can number their adapters differently.
std::vector<Difference> node_differences(const Machine& one, const Machine& other) {
  auto found = differences(one, other);
  std::erase_if(found, [](const auto& entry) { return entry.key == "stack.ucx_net_devices"; });
  return found;
}

std::vector<NodeGroup> group_alike(const std::vector<NodeGroup>& reports,
                                   const std::function<bool(const Difference&)>& counts) {
  std::vector<NodeGroup> groups;
  for (const auto& report : reports) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const NodeGroup& other) {
      return std::ranges::none_of(node_differences(other.probe.machine, report.probe.machine),
                                  counts);
    });
    if (group == groups.end()) group = groups.insert(group, {report.probe, {}});
    append(group->hosts, report.hosts);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.hosts.size() > b.hosts.size(); });
  return groups;
}

// What only some nodes say is named with them.
Strings said_by(const std::vector<NodeGroup>& reports, int nodes,
                const std::function<Strings(const Probe&)>& texts_of) {
  Strings texts;
  std::map<std::string, Strings> hosts;
  for (const auto& report : reports) {
    for (const auto& text : texts_of(report.probe)) {
      if (!hosts.contains(text)) texts.push_back(text);
      append(hosts[text], report.hosts);
    }
  }
  for (auto& text : texts) {
    if (std::ssize(hosts[text]) < nodes)
      text = fmt::format("on {}, {}", some_of(hosts[text]), text);
  }
  return texts;
}

MachineFindings findings_of(const std::vector<NodeGroup>& reports, int nodes) {
  MachineFindings all;
  for (const auto& report : reports) add_findings(all, findings_on(report.probe.machine));
  for (MachineFinding& finding : all) {
    const auto its_evidence = [&](const Probe& probe) {
      for (const auto& found : findings_on(probe.machine)) {
        if (found.name == finding.name) return Strings{found.evidence};
      }
      return Strings{};
    };
    finding.evidence = join(said_by(reports, nodes, its_evidence), "; ");
  }
  return all;
}

// Also in what no bundle depends on. A kernel that is being rolled out is no fault.
bool differ_at_all(const Difference& difference) {
  return !difference.unchecked && difference.key != "kernel";
}

Text how_nodes_differ(const std::vector<NodeGroup>& reports) {
  const NodeGroup usual = group_alike(reports, differ_at_all).at(0);
  std::map<std::string, Strings> hosts;
  for (const auto& report : reports) {
    for (const auto& one : node_differences(usual.probe.machine, report.probe.machine)) {
      if (!differ_at_all(one)) continue;
      append(hosts[fmt::format("{} is {} in place of {}", one.key, one.after, one.before)],
             report.hosts);
    }
  }
  Strings parts;
  for (const auto& entry : hosts)
    parts.push_back(fmt::format("on {}, {}", some_of(entry.second), entry.first));
  return parts.empty() ? std::nullopt : Text(join(parts, "; "));
}

Survey sum_up(const std::vector<NodeGroup>& reports, int nodes) {
  const auto groups = group_alike(reports, &Difference::is_stale);
  Survey survey{groups[0].probe, {}};
  survey.warnings = said_by(reports, nodes, [](const Probe& probe) { return probe.warnings; });
  survey.findings = findings_of(reports, nodes);
  if (const Text evidence = how_nodes_differ(reports))
    survey.findings.push_back(finding_named("nodes_differ", *evidence));
  for (const auto& report : reports) {
    survey.usable_cores = std::min(survey.usable_cores, report.probe.usable_cores);
    survey.can_run_mpi = survey.can_run_mpi && report.probe.can_run_mpi;
  }
  for (size_t i = 1; i < groups.size(); ++i) {
    const auto found = node_differences(survey.machine, groups[i].probe.machine);
    survey.odd_nodes.push_back(fmt::format("{} differ{} from {}: {}", some_of(groups[i].hosts),
                                           groups[i].hosts.size() == 1 ? "s" : "",
                                           groups[0].hosts[0], describe_stale(found)));
    for (const auto& difference : found) {
      if (difference.is_stale() && difference.key != "fabric.firmware")
        survey.only_firmware_differs = false;
    }
  }
  return survey;
}

}  // namespace

Strings node_report_command() { return {this_program().string(), "probe", "--node-report"}; }

Strings node_report(const Probe& probe) {
  const std::string text = trim(to_json({{"machine", machine_document(probe.machine)},
                                         {"warnings", probe.warnings},
                                         {"can_run_mpi", probe.can_run_mpi ? 1 : 0},
                                         {"usable_cores", probe.usable_cores}},
                                        -1));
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
  Survey survey = sum_up(read_reports(reports), nodes);
  for (const auto& report : reports) survey.hosts.push_back(report.first);
  return survey;
}

Survey survey_allocation(const Launcher& launcher, int nodes) {
  const bool here = nodes == 1 && !launcher.allocation.is_given();
  Survey survey =
      here ? Survey{probe_this_node(launcher.environment), {}, true, {host_name()}}
           : survey_nodes(launcher.command({nodes, 1, false, false}, node_report_command(),
                                           library_variables(launcher.environment)),
                          nodes, 240 + seconds_to_start(nodes));
  if (here) survey.findings = findings_on(survey.machine);
  append(survey.warnings, override_warnings(launcher.environment));
  return survey;
}

}  // namespace hatmpi
