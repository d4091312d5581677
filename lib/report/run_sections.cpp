#include "report/run_sections.hpp"

#include <fmt/format.h>

#include <set>

#include "report/charts.hpp"
#include "report/html.hpp"

namespace hatmpi {

std::string run_paragraph(const std::string& opening, const RunRecord& run) {
  constexpr size_t most_hosts_in_a_sentence = 8;
  if (run.date.empty()) return {};
  const std::string hosts = join(run.hosts, ", ");
  if (run.hosts.size() > most_hosts_in_a_sentence) {
    return "<details>" +
           element("summary",
                   fmt::format("{} on {} with {} hosts", opening, run.date, run.hosts.size())) +
           element("p", hosts, "quiet") + "</details>\n";
  }
  return element(
      "p", fmt::format("{} on {}{}{}.", opening, run.date, hosts.empty() ? "" : " with ", hosts),
      "quiet");
}

std::string nodes_section(const RunRecord& run) {
  std::map<std::pair<NodeTest, std::string>, std::vector<NodeFigure>> by_test;
  std::set<std::string> slow;
  for (const auto& figure : run.health) {
    by_test[{figure.test, figure.rail}].push_back(figure);
    if (figure.slow) slow.insert(figure.host);
  }
  if (by_test.empty()) return {};
  std::string charts;
  for (const auto& [key, figures] : by_test)
    charts +=
        "<div>" + element("h3", test_text(key.first, key.second)) + node_chart(figures) + "</div>";
  return element("h2", "Node by node") +
         element("p",
                 slow.empty()
                     ? "No node is slow."
                     : "These nodes are slow: " + join({slow.begin(), slow.end()}, ", ") + ".") +
         element("p",
                 "Each bar is one node's speed, and the line is the typical node's. Slow nodes are "
                 "red.",
                 "quiet") +
         "<div class=\"row\">" + charts + "</div>\n";
}

std::string baseline_section(const Dataset& before, const Dataset& after) {
  const RunComparison comparison = compare_runs(before, after);
  std::string text =
      element("h2", "Against the earlier run") +
      run_paragraph("The earlier run was measured", before.run) +
      fmt::format("<div class=\"verdict{}\">{}</div>\n", comparison.is_slower() ? " bad" : "",
                  element("p", comparison.headline()));
  if (!comparison.shifts.empty()) text += html_table(comparison.shift_rows());
  for (const auto& sentence : comparison.circumstances()) text += element("p", sentence);
  std::vector<Series> series;
  std::string charts;
  for (const auto& curve : comparison.curves) {
    series = {{"earlier run", "#8a949e", true, curve.before},
              {"this run", "#0072b2", false, curve.after}};
    charts += "<div>" + element("h3", curve.title) + latency_chart(series, {}, 350, 220) + "</div>";
  }
  return text + legend(series) + "<div class=\"row\">" + charts + "</div>\n";
}

}  // namespace hatmpi
