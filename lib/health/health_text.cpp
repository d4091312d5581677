#include "health/health_text.hpp"

#include "support/terminal.hpp"

#include <set>

namespace hatmpi {
namespace {

constexpr size_t most_faults_shown = 40;

Strings names_in(const Health& health, const std::vector<int>& nodes) {
  Strings names;
  for (const int node : nodes) names.push_back(health.nodes.at(node).host);
  return names;
}

bool is_known_as(const NodeName& node, const std::string& entry) {
  const std::string name = lower(entry.substr(entry.find('@') + 1));
  const std::string own = lower(node.host);
  return contains(node.addresses, name) || name == own || name.starts_with(own + ".") ||
         own.starts_with(name + ".");
}

// Nothing when the list calls one of the nodes by a name that the node itself does not know.
Text hostfile_without(const Health& health, const std::vector<int>& left_out,
                      std::vector<Host> hosts) {
  for (const int node : left_out) {
    const auto names_it = [&](const Host& host) {
      return is_known_as(health.nodes[node], host.name);
    };
    if (std::erase_if(hosts, names_it) == 0) return std::nullopt;
  }
  std::string text;
  for (const auto& host : hosts) text += hostfile_line(host);
  return text;
}

Strings fault_sentences(const Health& health) {
  Strings sentences;
  for (const auto& result : health.results) {
    const std::string test = test_text(result.test, result.rail);
    if (result.all_slow) {
      sentences.push_back(fmt::format(
          "{} slow: the {} is {}, and the nominal rate is {:g} Gb/s.",
          health.nodes.size() == 2
              ? "The link between " + join(names_in(health, {0, 1}), " and ") + " is"
              : "Nearly all links are",
          test, figure_text(result.test, result.typical_us), result.nominal_gbps.value()));
    }
    for (const auto& [team, time_us, usual_us] : result.slow) {
      sentences.push_back(fmt::format(
          "{}{} is slow: its {} is {}, where the others have {}.",
          team.size() == 1 ? "Node " : "The link between ", join(names_in(health, team), " and "),
          test, figure_text(result.test, time_us), figure_text(result.test, usual_us)));
    }
  }
  // This puts nodes before links, and each node's faults together.
  std::sort(sentences.begin(), sentences.end());
  return sentences;
}

std::string figures_table(const Health& health) {
  std::vector<Strings> rows{{"test", "typical node", "slowest node", ""}};
  for (const auto& result : health.results) {
    const auto& times = result.by_node_us;
    const auto slowest = std::max_element(times.begin(), times.end());
    std::string typical = figure_text(result.test, result.typical_us);
    if (result.nominal_gbps) typical += fmt::format(" of {:g} Gb/s", *result.nominal_gbps);
    rows.push_back({test_text(result.test, result.rail), typical,
                    figure_text(result.test, *slowest),
                    health.nodes.at(slowest - times.begin()).host});
  }
  return format_table(rows);
}

std::string remedy(const Health& health, const Allocation& allocation) {
  const std::vector<int> left_out = nodes_to_leave_out(health);
  if (left_out.empty()) return {};
  const std::string names = join(names_in(health, left_out), ",");
  if (allocation.hosts.empty())
    return fmt::format("\nTo go on without them, submit the next job with --exclude={}\n", names);
  if (const Text hostfile = hostfile_without(health, left_out, allocation.hosts))
    return "\nA hostfile without them:\n" + *hostfile;
  return fmt::format("\nTo go on, take {} out of the hostfile, which uses other names.\n", names);
}

}  // namespace

std::vector<int> nodes_to_leave_out(const Health& health) {
  std::set<int> nodes;
  for (const auto& team : health.slow_teams(1)) nodes.insert(team[0]);
  for (Teams links = health.slow_teams(2);;) {
    std::erase_if(links, [&](const Team& link) {
      return nodes.contains(link[0]) || nodes.contains(link[1]);
    });
    if (links.empty()) break;
    std::vector<int> counts(health.nodes.size());
    for (const auto& link : links) {
      for (const int end : link) ++counts[end];
    }
    nodes.insert(static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin()));
  }
  if (nodes.size() + 2 > health.nodes.size()) return {};
  return {nodes.begin(), nodes.end()};
}

std::string health_text(const Health& health, const Allocation& allocation) {
  std::string findings = findings_text(health.findings);
  if (health.results.empty()) return findings;
  Strings lines = fault_sentences(health);
  if (const size_t count = lines.size(); count > most_faults_shown) {
    lines.resize(most_faults_shown);
    lines.push_back(fmt::format("There are {} more, which --json lists.", count - lines.size()));
  }
  const size_t nodes = health.nodes.size();
  if (lines.empty()) {
    lines.push_back(nodes == 1   ? "One node has no peers to be compared with."
                    : nodes == 2 ? "Neither node is slow. It takes three to compare their links."
                                 : fmt::format("No node or link is slow among {} nodes.", nodes));
  }
  for (const auto& sentence : health.untested) lines.push_back(sentence + ".");
  return findings + (findings.empty() ? "" : "\n") + join(lines, "\n") + "\n\n" +
         figures_table(health) + remedy(health, allocation);
}

Document health_document(const Health& health, const Allocation& allocation) {
  const std::vector<int> left_out = nodes_to_leave_out(health);
  Document document{{"healthy", !health.has_finding() && health.findings.empty()},
                    {"slow_nodes", Document::array()},
                    {"slow_links", Document::array()},
                    {"findings", fault_sentences(health)},
                    {"untested", health.untested},
                    {"exclude", join(names_in(health, left_out), ",")},
                    {"tests", Document::array()}};
  for (const auto& sentence : sentences_of(health.findings))
    document["findings"].push_back(sentence);
  document["misconfigurations"] = findings_document(health.findings);
  for (const auto& team : health.slow_teams(1))
    document["slow_nodes"].push_back(health.nodes.at(team[0]).host);
  for (const auto& team : health.slow_teams(2))
    document["slow_links"].push_back(names_in(health, team));
  if (const Text hostfile = hostfile_without(health, left_out, allocation.hosts);
      hostfile && !allocation.hosts.empty())
    document["hostfile"] = *hostfile;
  for (const auto& node : health.nodes) document["hosts"].push_back(node.host);
  for (const auto& result : health.results) {
    Document entry{{"test", name_of(result.test)},
                   {"rail", result.rail},
                   {"typical_us", round_to_digits(result.typical_us, 4)},
                   {"all_slow", result.all_slow}};
    if (result.nominal_gbps) entry["nominal_gbps"] = *result.nominal_gbps;
    for (const double time : result.by_node_us)
      entry["by_host_us"].push_back(round_to_digits(time, 4));
    document["tests"].push_back(entry);
  }
  return document;
}

}  // namespace hatmpi
