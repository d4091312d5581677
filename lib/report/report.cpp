#include "report/report.hpp"

#include <fmt/format.h>

#include <set>

#include "decide/candidates.hpp"
#include "machine/facts.hpp"
#include "report/charts.hpp"
#include "report/html.hpp"
#include "report/levels_text.hpp"
#include "report/predicted_times.hpp"
#include "report/run_sections.hpp"
#include "report/summary.hpp"

namespace hatmpi {
namespace {

constexpr const char* style_sheet = R"css(
body{font:15px/1.5 system-ui,sans-serif;color:#222b35;max-width:1060px;margin:32px auto;padding:0 20px}
h1{font-size:26px;margin:0}h2{font-size:19px;margin:34px 0 4px;border-bottom:1px solid #dde1e6}
h3{font-size:14px;margin:10px 0 2px}p{margin:6px 0}.quiet{color:#5b6672}
.verdict{margin:18px 0;padding:14px 20px;border-left:5px solid #8a949e;background:#f4f6f8}
.verdict.good{border-color:#009e73;background:#effaf5}
.verdict.bad{border-color:#b2182b;background:#fdf1f1}.verdict b{font-size:21px}
.row{display:grid;grid-template-columns:repeat(auto-fit,minmax(320px,1fr));gap:4px 20px}
table{border-collapse:collapse;font-size:14px;margin:8px 0}
td,th{text-align:left;padding:3px 22px 3px 0;border-bottom:1px solid #eceff2}
svg{width:100%;max-width:520px;display:block}text{font-size:11px;fill:#5b6672}
polyline{fill:none;stroke-width:1.8}.grid{stroke:#e6e9ed}.old{stroke:#5b6672;stroke-dasharray:3 3}
.new{stroke:#009e73;stroke-width:2}.mark{paint-order:stroke;stroke:#fff;stroke-width:3px}
.strong{fill:#007a58;font-weight:600}.legend{font-size:13px}
.legend span{margin-right:14px;white-space:nowrap;display:inline-block}
.legend i{display:inline-block;width:20px;margin-right:5px;vertical-align:middle}
summary{cursor:pointer;color:#5b6672}
)css";

constexpr const char* fill_patterns = R"svg(<svg style="position:absolute;width:0;height:0"><defs>
<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="2" height="5" fill="#fff" opacity=".65"/></pattern>
<pattern id="dots" width="5" height="5" patternUnits="userSpaceOnUse"><circle cx="2" cy="2" r="1.4" fill="#fff"/></pattern>
</defs></svg>)svg";

std::string levels_section(const Manifest& manifest) {
  if (!manifest.has_different_levels()) return {};
  const Tuning& other = manifest.other.value();
  std::string text = element("h2", "The two levels") + html_table(level_rows(manifest));
  if (const auto rows = summary_rows(other); rows.size() > 1)
    text += element("p", fmt::format("The {} level changes these.", name_of(other.level()))) +
            html_table(rows);
  return text + element("p", assumptions_text(manifest.at(Level::fast)), "quiet");
}

std::string verdict_section(const Tuning& tuning) {
  const auto& verified = tuning.verified;
  const bool has_overall = !verified.empty() && verified[0].subject == overall_subject;
  const bool gains = tuning.status == Status::verified && has_overall;
  std::string headline = "Not verified";
  std::string detail = status_text(tuning.status, {});
  if (gains) {
    headline =
        fmt::format("Verified: {:.2f}× faster {}", verified[0].speedup,
                    tuning.calls.empty() ? "where settings change" : "in the workload's run time");
  } else if (tuning.status == Status::failed) {
    headline = "Failed verification";
  } else if (!tuning.changes_anything()) {
    headline = "The defaults stay";
    detail = fmt::format("Status: {}. Nothing is known to beat them at this level.",
                         name_of(tuning.status));
  } else if (tuning.status == Status::inconclusive) {
    headline = "Inconclusive";
    detail += join(tuning.unsettled, " ") + " ";
  }
  if (has_overall) {
    detail += fmt::format(
        "The speed-up was {:.2f}×, with a 95% interval of {:.2f} to {:.2f}, in fresh launches with "
        "and without the bundle.",
        verified[0].speedup, verified[0].low, verified[0].high);
  }
  std::string text = fmt::format("<div class=\"verdict{}\">{}{}</div>\n", gains ? " good" : "",
                                 element("b", headline), element("p", detail));
  if (const auto rows = summary_rows(tuning); rows.size() > 1) text += html_table(rows);
  for (const auto& caution : cautions(tuning))
    text += element("p", "Note: " + caution + ".", "quiet");
  std::vector<Strings> rows{{"checked", "speed-up", "95% interval"}};
  for (const auto& [subject, speedup, low, high] : verified)
    rows.push_back(
        {subject, fmt::format("{:.2f}×", speedup), fmt::format("{:.2f} to {:.2f}", low, high)});
  return verified.empty() ? text
                          : text + "<details><summary>Every verified figure</summary>" +
                                html_table(rows) + "</details>\n";
}

std::string threshold_section(const Tuning& tuning, const Dataset& dataset, const Model& model) {
  ProtocolCurves curves = protocol_curves(dataset.protocols);
  const bool measured = !curves.empty();
  const std::vector<Path> paths = paths_of(tuning.layout);
  if (!measured)
    curves = model.thresholds_for(tuning.machine, paths.back()).predict(tuning.machine, paths);
  const bool inferred = measured && curves.rbegin()->second.origin == Origin::inferred;
  std::string text = element("h2", "Eager and rendezvous");
  text += element(
      "p",
      inferred   ? "Inferred from a log of UCX's default, which ran one protocol at each size."
      : measured ? "Measured time per message."
                 : "Predicted by the bundled model; nothing here was measured on this machine.",
      "quiet");
  if (!tuning.thresholds.live)
    text += element("p", "The threshold stays at UCX's default: " + tuning.thresholds.reason + ".");
  std::vector<Series> series;
  std::string charts;
  for (const auto& [key, curve] : curves) {
    series = {{"eager", "#0072b2"}, {"rendezvous", "#d55e00"}};
    for (const auto& [bytes, times] : curve.sizes) {
      series[0].points[bytes] = times.eager_us;
      series[1].points[bytes] = times.rendezvous_us;
    }
    std::vector<Marker> markers{
        {"default " + format_bytes(curve.default_threshold), curve.default_threshold}};
    if (const auto now = tuning.thresholds.in_force().in_force(key.first, key.second))
      markers.push_back({"tuned " + format_bytes(*now), *now, true});
    charts +=
        "<div>" +
        element("h3", fmt::format("{}, {} sends",
                                  key.first == Path::intra ? "Within a node" : "Between nodes",
                                  name_of(key.second))) +
        latency_chart(series, markers, 350, 220) + "</div>";
  }
  return text + legend(series) + "<div class=\"row\">" + charts + "</div>\n";
}

struct Latencies {
  Shape shape;
  Origin origin = Origin::predicted;
  std::map<Choice, std::map<Bytes, double>> times;
};

Latencies latencies_of(const Tuning& tuning, Collective collective, const TimeTable& table,
                       const Model& model) {
  Latencies found{Shape::packed(tuning.layout.ranks(), tuning.layout.densest())};
  for (const auto& [cell, times] : table) {
    if (cell.collective != collective) continue;
    if (cell.shape != found.shape) found = {cell.shape};
    for (const auto& [choice, timing] : times) {
      found.times[choice][cell.bytes] = timing.time_us;
      found.origin = timing.origin;
    }
  }
  if (!found.times.empty()) return found;
  std::vector<Cell> cells;
  for (const Bytes bytes : size_grid(collective, 4 * MiB))
    cells.push_back({collective, found.shape, bytes});
  for (const auto& [cell, times] : predicted_times(tuning.machine, model, cells)) {
    for (const auto& [choice, timing] : times) found.times[choice][cell.bytes] = timing.time_us;
  }
  return found;
}

std::string collective_section(const Tuning& tuning, Collective collective, const TimeTable& table,
                               const Model& model) {
  const auto& blocks = tuning.collectives.at(collective);
  if (blocks.empty()) return {};
  const Latencies latencies = latencies_of(tuning, collective, table, model);
  std::set<Choice> shown;
  for (const auto& entry : latencies.times) shown.insert(entry.first);
  for (const auto& block : blocks) {
    for (const auto& decision : block.sizes) shown.insert(decision.choice);
  }
  std::vector<Series> series;
  std::vector<Strings> barrier_rows{{"algorithm", "time"}};
  for (const auto& choice : shown) {
    series.push_back({describe(collective, choice), colour_of(choice),
                      choice.component != Component::tuned || choice.has_parameters()});
    if (!latencies.times.contains(choice)) continue;
    series.back().points = latencies.times.at(choice);
    barrier_rows.push_back(
        {series.back().label, fmt::format("{:.3g} µs", series.back().points.begin()->second)});
  }
  return element("h2", name_of(collective)) + legend(series) + "<div class=\"row\"><div>" +
         element("h3", "Choice by ranks and size") + choice_map(collective, blocks) +
         element("p", "Solid: measured. Hatched: predicted. Dotted: simulated. Grey: default.",
                 "quiet legend") +
         "</div><div>" +
         element("h3",
                 fmt::format("Latency on {} ranks, {}: {}", latencies.shape.ranks,
                             quantity(latencies.shape.nodes, "node"), name_of(latencies.origin))) +
         (collective == Collective::barrier ? html_table(barrier_rows)
                                            : latency_chart(series, {}, 500, 290)) +
         "</div></div>\n";
}

std::string machine_section(const Machine& machine) {
  std::vector<Strings> rows{{"fact", "value"}};
  for_each_fact(
      [&](const Fact& fact, const auto& value) {
        if (!is_known(value)) return;
        const std::string key(fact.key);
        const Document plain = fact_value(value);
        const std::string text =
            key.ends_with("_bytes") ? format_bytes(plain.get<Bytes>()) : fact_text(plain);
        rows.push_back({key, machine.origins.contains(key)
                                 ? text + " (" + machine.origins.at(key) + ")"
                                 : text});
      },
      machine);
  return element("h2", "Machine: " + machine.name) + html_table(rows);
}

}  // namespace

std::string html_report(const Manifest& manifest, const Dataset& dataset, const Model& model,
                        const Dataset* earlier) {
  const Tuning& tuning = manifest.tuning;
  const std::string title = "MPI tuning for " + tuning.name;
  std::string body =
      element("h1", title) +
      element("p",
              fmt::format("Up to {} ranks on {} · Open MPI {} · UCX {}", tuning.layout.ranks(),
                          quantity(tuning.layout.nodes, "node"),
                          tuning.machine.stack.openmpi.value_or("unknown"),
                          tuning.machine.stack.ucx.value_or("unknown")),
              "quiet") +
      run_paragraph("Measured", dataset.run) + verdict_section(tuning) + levels_section(manifest);
  if (earlier != nullptr) body += baseline_section(*earlier, dataset);
  body += nodes_section(dataset.run) + threshold_section(tuning, dataset, model);
  const TimeTable table = tabulate(dataset.measurements);
  for (const auto collective : tunable_collectives()) {
    if (tuning.collectives.contains(collective))
      body += collective_section(tuning, collective, table, model);
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">\n"
      "{}<style>{}</style></head>\n<body>{}\n{}{}</body></html>\n",
      element("title", title), style_sheet, fill_patterns, body, machine_section(tuning.machine));
}

}  // namespace hatmpi
