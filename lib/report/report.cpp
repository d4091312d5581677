#include "report/report.hpp"

#include <fmt/format.h>

#include "bundle/evidence_files.hpp"
#include "decide/changes.hpp"
#include "machine/findings.hpp"
#include "report/bundle_sections.hpp"
#include "report/chart_sections.hpp"
#include "report/html.hpp"
#include "report/levels_text.hpp"
#include "report/run_sections.hpp"
#include "site/site_folder.hpp"

namespace hatmpi {
namespace {

constexpr const char* style_sheet = R"css(
body{font:15px/1.5 system-ui,sans-serif;color:#222b35;max-width:1060px;margin:32px auto;padding:0 20px}
h1{font-size:26px;margin:0}h2{font-size:19px;margin:34px 0 4px;border-bottom:1px solid #dde1e6}
h3{font-size:14px;margin:10px 0 2px}p{margin:6px 0}.quiet{color:#5b6672}
.verdict{margin:18px 0;padding:14px 20px;border-left:5px solid #8a949e;background:#f4f6f8}
.verdict.good{border-color:#009e73;background:#effaf5}
.verdict.bad{border-color:#b2182b;background:#fdf1f1}.verdict b{font-size:21px}
.row{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(320px,100%),1fr));gap:4px 20px}
table{border-collapse:collapse;font-size:14px;margin:8px 0}
td,th{text-align:left;padding:3px 22px 3px 0;border-bottom:1px solid #eceff2;vertical-align:top}
body{overflow-wrap:break-word}.table{overflow-x:auto}.facts td{overflow-wrap:anywhere}.facts td:first-child{min-width:15em}
svg{width:100%;max-width:520px;display:block}text{font-size:11px;fill:#5b6672}
polyline{fill:none;stroke-width:1.8}.grid{stroke:#e6e9ed}.old{stroke:#5b6672;stroke-dasharray:3 3}
.new{stroke:#009e73;stroke-width:2}.mark{paint-order:stroke;stroke:#fff;stroke-width:3px}
.strong{fill:#007a58;font-weight:600}.legend{font-size:13px}
.legend span{margin-right:14px;white-space:nowrap;display:inline-block}
.legend i{display:inline-block;width:20px;margin-right:5px;vertical-align:middle}
summary{cursor:pointer;color:#5b6672}.bundle>summary{font-size:19px;margin-top:14px;color:inherit}
)css";

constexpr const char* fill_patterns = R"svg(<svg style="position:absolute;width:0;height:0"><defs>
<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="2" height="5" fill="#fff" opacity=".65"/></pattern>
<pattern id="dots" width="5" height="5" patternUnits="userSpaceOnUse"><circle cx="2" cy="2" r="1.4" fill="#fff"/></pattern>
</defs></svg>)svg";

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">\n"
      "{}<style>{}</style></head>\n<body>{}\n{}{}</body></html>\n",
      element("title", title), style_sheet, fill_patterns, element("h1", title), body);
}

std::string bundle_body(const Manifest& manifest, const Dataset& dataset, const Model& model,
                        const Dataset* earlier) {
  const Tuning& tuning = manifest.tuning;
  std::string body =
      element("p",
              fmt::format("Up to {} ranks on {} · Open MPI {} · UCX {}", tuning.layout.ranks(),
                          quantity(tuning.layout.nodes, "node"),
                          tuning.machine.stack.openmpi.value_or("unknown"),
                          tuning.machine.stack.ucx.value_or("unknown")),
              "quiet") +
      run_paragraph("Measured", dataset.run) + verdict_section(tuning) +
      findings_section(tuning.machine) + applications_section(manifest) + levels_section(manifest);
  if (earlier != nullptr) body += baseline_section(*earlier, dataset);
  body += nodes_section(dataset.run) + threshold_section(tuning, dataset, model);
  const TimeTable table = tabulate(dataset.measurements);
  for (const auto collective : tunable_collectives())
    body += collective_section(manifest, collective, table, model);
  return body + machine_section(tuning.machine);
}

}  // namespace

std::string html_report(const Manifest& manifest, const Dataset& dataset, const Model& model,
                        const Dataset* earlier) {
  return html_page("MPI tuning for " + manifest.tuning.name,
                   bundle_body(manifest, dataset, model, earlier));
}

std::string html_site_report(const fs::path& folder, const Model& model) {
  std::vector<Strings> rows{{"partition", "bundle", "level", "changes", "timed where it acts",
                             "status", "misconfigurations"}};
  std::string details;
  for (const auto& [name, partition] : load_site_index(folder).bundles) {
    if (!is_bundle(folder / name)) {
      rows.push_back({partition, name, "-", "-", "-", "not made yet", "-"});
      continue;
    }
    const Manifest manifest = load_manifest(folder / name).densest();
    Strings findings;
    for (const auto& finding : findings_on(manifest.tuning.machine))
      findings.push_back(finding.name);
    for (const Level level : {Level::safe, Level::fast}) {
      const Tuning& tuning = manifest.at(level);
      rows.push_back({partition, name, level_label(manifest, level),
                      std::to_string(changes_in(tuning).size()), timed_gain_text(tuning),
                      name_of(tuning.status),
                      findings.empty() ? "none known" : join(findings, ", ")});
    }
    details += "<details class=\"bundle\">" + element("summary", name) +
               bundle_body(manifest, carried_by(manifest), model, nullptr) + "</details>\n";
  }
  return html_page("MPI tuning for the site", html_table(rows) + details);
}

}  // namespace hatmpi
