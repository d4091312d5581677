#include "report/bundle_sections.hpp"

#include <fmt/format.h>

#include "machine/facts.hpp"
#include "machine/findings.hpp"
#include "report/cliffs_text.hpp"
#include "report/html.hpp"
#include "report/levels_text.hpp"
#include "report/summary.hpp"

namespace hatmpi {
namespace {

std::string timed_gain(const Tuning& tuning, const std::string& subject) {
  const auto figure = std::ranges::find(tuning.verified, subject, &Verified::subject);
  if (figure == tuning.verified.end()) return tuning.changes_anything() ? "not timed" : "no change";
  return fmt::format("{:.2f}× ({:.2f} to {:.2f})", figure->speedup, figure->low, figure->high);
}

}  // namespace

std::string verdict_section(const Tuning& tuning) {
  const auto& verified = tuning.verified;
  const Verified* overall = tuning.overall();
  const bool gains = tuning.status == Status::verified && overall != nullptr;
  std::string headline = "Not verified";
  std::string detail = status_text(tuning.status, {});
  if (gains) {
    headline =
        fmt::format("Verified: {:.2f}× faster {}", overall->speedup,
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
  if (overall != nullptr) {
    detail += fmt::format(
        "The speed-up was {:.2f}×, with a 95% interval of {:.2f} to {:.2f}, in fresh launches with "
        "and without the bundle.",
        overall->speedup, overall->low, overall->high);
  }
  std::string text = fmt::format("<div class=\"verdict{}\">{}{}</div>\n", gains ? " good" : "",
                                 element("b", headline), element("p", detail));
  if (const auto rows = summary_rows(tuning); rows.size() > 1) text += html_table(rows);
  for (const auto& cliff : removed_cliffs(tuning))
    text += element("p", "A cliff is removed for " + cliff);
  const Strings findings = sentences_of(findings_on(tuning.machine));
  for (const auto& caution : cautions(tuning)) {
    if (!contains(findings, caution)) text += element("p", "Note: " + caution + ".", "quiet");
  }
  std::vector<Strings> rows{{"checked", "speed-up", "95% interval"}};
  for (const auto& [subject, speedup, low, high] : verified)
    rows.push_back(
        {subject, fmt::format("{:.2f}×", speedup), fmt::format("{:.2f} to {:.2f}", low, high)});
  return verified.empty() ? text
                          : text + "<details><summary>Every verified figure</summary>" +
                                html_table(rows) + "</details>\n";
}

std::string findings_section(const Machine& machine) {
  std::vector<Strings> rows{{"finding", "severity", "evidence", "remedy"}};
  for (const auto& [name, severity, evidence, remedy] : findings_on(machine))
    rows.push_back({name, name_of(severity), evidence, remedy});
  return rows.size() > 1 ? element("h2", "Misconfigurations") + html_table(rows) : "";
}

std::string applications_section(const Manifest& manifest) {
  // By the subject of its figure.
  std::map<std::string, std::string> programs;
  if (!manifest.program.empty()) {
    programs[overall_subject] = shell_line(manifest.program);
  } else {
    for (const auto& call : manifest.tuning.calls)
      programs[run_time_subject(call.program)] = call.program;
    const std::string opening = run_time_subject("");
    for_each_tuning(manifest, [&](const Tuning& tuning) {
      for (const auto& figure : tuning.verified) {
        if (figure.subject.starts_with(opening))
          programs[figure.subject] = figure.subject.substr(opening.size());
      }
    });
  }
  if (programs.empty()) return {};
  std::vector<Strings> rows{{"program", "safe level", "fast level"}};
  for (const auto& [subject, program] : programs)
    rows.push_back({program, timed_gain(manifest.at(Level::safe), subject),
                    timed_gain(manifest.at(Level::fast), subject)});
  return element("h2", "Applications") + html_table(rows) +
         element(
             "p",
             std::string("Each figure is a speed-up of the whole run, with its 95% interval. It "
                         "comes from ") +
                 (manifest.program.empty() ? "timing the calls of the program's profile or trace."
                                           : "runs of the program itself, or of its replay."),
             "quiet");
}

std::string levels_section(const Manifest& manifest) {
  if (!manifest.has_different_levels()) return {};
  const Tuning& other = manifest.other.value();
  std::string text = element("h2", "The two levels") + html_table(level_rows(manifest));
  if (const auto rows = summary_rows(other); rows.size() > 1)
    text += element("p", fmt::format("The {} level changes these.", name_of(other.level()))) +
            html_table(rows);
  return text + element("p", assumptions_text(manifest.at(Level::fast)), "quiet");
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
  return element("h2", "Machine: " + machine.name) + "<div class=\"facts\">" + html_table(rows) +
         "</div>";
}

}  // namespace hatmpi
