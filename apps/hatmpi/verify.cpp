#include "workflow/verify.hpp"
#include "commands.hpp"
#include "report/summary.hpp"
#include "verify_runs.hpp"

namespace hatmpi {
namespace {

std::string verdict_text(const Verdict& verdict) {
  std::string costs;
  for (const auto& cost : verdict.timings.costs) costs += "Note: " + cost + "\n";
  return verdict.text() + costs + status_text(verdict.status(), verdict.unsettled());
}

struct Report {
  Document document;
  std::string text;
  bool has_finding = false;
};

Report report_of(const VerifyFlags& flags, Level level, const KeptVerdict& kept) {
  const Verdict& verdict = kept.verdict;
  std::string text = verdict_text(verdict);
  Document document = verdict.document();
  if (kept.other) {
    text = fmt::format("The {} level, which loads by default:\n{}\nThe {} level:\n{}",
                       name_of(level), text, name_of(other_than(level)), verdict_text(*kept.other));
    document["other_level"] = kept.other->document();
    document["other_level"]["level"] = name_of(other_than(level));
  }
  if (!verdict.broken.empty() || (kept.other && !kept.other->broken.empty())) {
    text += kept.withdrawn ? "That was withdrawn from the bundle. Verify it again.\n"
                           : "The bundle was not changed. Do not use it; emit or tune it again.\n";
  }
  if (kept.stays_failed) {
    text +=
        "The bundle stays failed, because this run does not rule out the loss that an earlier one "
        "found.\n";
  }
  document.update(
      {{"level", name_of(level)}, {"withdrawn", kept.withdrawn}, {"passed", kept.passes()}});
  if (!kept.passes()) document["status"] = name_of(Status::failed);
  return {document, text, !kept.passes() || (flags.strict && verdict.status() != Status::verified)};
}

Report verify_part(const VerifyFlags& flags, const Site& site, const VerifyOptions& options) {
  const Manifest part =
      part_to_verify(load_bundle_in_place(flags.bundle), options.layout.densest());
  return report_of(flags, part.tuning.level(), verify_and_keep_verdict(site, part, options));
}

// Each with its own rules. The document is that of the worst.
Report verify_each_layout(const VerifyFlags& flags, const Site& site, const Manifest& manifest,
                          const VerifyOptions& all) {
  Report whole;
  Document list = Document::array();
  for (const int layout : all.layout.ranks_per_node) {
    VerifyOptions options = all;
    options.layout.ranks_per_node = {layout};
    if (!changes_anything(manifest.for_layout(layout)) || options.layout.ranks() < 2) continue;
    Report one = verify_part(flags, site, options);
    one.document["ranks_per_node"] = layout;
    list.push_back(one.document);
    whole.text += fmt::format("With {} ranks per node:\n{}\n", layout, one.text);
    if (!whole.has_finding) whole.document = one.document;
    whole.has_finding = whole.has_finding || one.has_finding;
  }
  if (list.empty())
    throw InputError(
        "{} changes nothing in the layouts that fit here, so there is nothing to verify",
        flags.bundle);
  whole.document["layouts"] = list;
  return whole;
}

Exit run_verify(const VerifyFlags& flags) {
  const bool has_program = flags.program.program().has_value();
  if (has_program && !flags.traces.empty())
    throw InputError("--workload cannot go with a program after --");
  if (flags.level && !has_program && flags.traces.empty())
    throw InputError(
        "--level is for timing a program after --, or a replay; otherwise both levels are "
        "verified");
  const Manifest manifest = load_bundle_in_place(flags.bundle);
  if (!flags.traces.empty()) return verify_replays(flags);
  if (!has_program && !manifest.program.empty()) {
    throw InputError(
        "{} was tuned on one program, so only that can verify it: hatmpi verify {} -- {}",
        flags.bundle, shell_quote(flags.bundle), shell_line(manifest.program));
  }
  if (flags.site.submit) {
    const Layout layout = resolve_layout(flags.layout, manifest.tuning.layout);
    return flags.site.submit_job({layout.nodes, layout.ranks_per_node}, flags.json);
  }
  const Site site = flags.site.open(flags.layout.nodes);
  VerifyOptions options = flags.options;
  options.layout = resolve_layout(flags.layout, layout_to_verify(manifest.tuning.layout, site));
  if (has_program) return verify_application(flags, site, options.layout);
  fit_to_allocation(options.plan, site.launcher.allocation);
  options.allow_tcp_fallback = flags.site.options.force;
  const Report report = manifest.has_several_layouts()
                            ? verify_each_layout(flags, site, manifest, options)
                            : verify_part(flags, site, options);
  print_result(flags.json, report.document, report.text);
  return report.has_finding ? Exit::finding : Exit::done;
}

}  // namespace

Action define_verify(CLI::App& command) {
  auto flags = std::make_shared<VerifyFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle folder")->required();
  command.footer("After --, give a program or a whole mpirun command to time that instead.");
  add_layout_flags(command, flags->layout);
  flags->site.add_to(command);
  add_size(command, "--max-bytes", flags->options.plan.max_bytes,
           "About the largest message (default: 4M)");
  add_size(command, "--max-memory", flags->options.plan.max_memory,
           "Buffers per node (default: a quarter of its memory)");
  add_count(command, "--pairs", flags->options.pairs, 2, 1000,
            "Launches with the bundle, and as many without (default: 4)");
  command.add_option("--workload", flags->traces, "Time the replays of these traces instead")
      ->take_all()
      ->type_name("TRACE");
  flags->program.add_to(command);
  add_level_flag(command, flags->level, "The level to time a program or a replay with");
  command.add_flag("--strict", flags->strict, "Also exit with 3 when the result is inconclusive");
  add_json_flag(command, flags->json);
  return [flags] { return run_verify(*flags); };
}

}  // namespace hatmpi
