#include "workflow/verify.hpp"
#include "commands.hpp"
#include "program_flags.hpp"
#include "report/summary.hpp"
#include "site_flags.hpp"
#include "verify/application.hpp"

namespace hatmpi {
namespace {

struct VerifyFlags {
  std::string bundle;
  ProgramFlags program;
  WantedLayout layout;
  SiteFlags site;
  VerifyOptions options;
  std::optional<Level> level;
  bool strict = false;
  bool json = false;
};

Exit verify_application(const VerifyFlags& flags, const Site& site, const Manifest& manifest,
                        const Layout& layout) {
  if (!flags.site.options.force) require_fabric_for(site, layout);
  const Level level = flags.level.value_or(manifest.tuning.level());
  ProgramRunner runner(site, layout, flags.program.program().value());
  const ProgramVerdict verdict = verify_program(site, {manifest.at(level), manifest.home}, layout,
                                                runner, flags.options.pairs);
  const Comparison& result = verdict.runs;
  const bool loses = verdict.judgement().loses();
  // No job gets the other level without asking, so one program's loss there fails nothing.
  if (level == manifest.tuning.level())
    keep_programs_verdict(manifest, figure_of(shell_line(flags.program.words), result), loses);
  print_result(flags.json,
               {{"passed", !loses},
                {"speedup", round_to_digits(result.speedup(), 4)},
                {"low", round_to_digits(result.low(), 4)},
                {"high", round_to_digits(result.high(), 4)}},
               verdict.sentence() + "\n");
  return loses || (flags.strict && !verdict.judgement().gains) ? Exit::finding : Exit::done;
}

std::string verdict_text(const Verdict& verdict) {
  std::string costs;
  for (const auto& cost : verdict.timings.costs) costs += "Note: " + cost + "\n";
  return verdict.text() + costs + status_text(verdict.status(), verdict.unsettled());
}

Exit report_verdict(const VerifyFlags& flags, Level level, const KeptVerdict& kept) {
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
  print_result(flags.json, document, text);
  return kept.passes() && (!flags.strict || verdict.status() == Status::verified) ? Exit::done
                                                                                  : Exit::finding;
}

Exit run_verify(const VerifyFlags& flags) {
  const bool has_program = flags.program.program().has_value();
  if (flags.level && !has_program)
    throw InputError(
        "--level is for timing a program after --; without one, both levels are verified");
  const Manifest manifest = load_bundle_in_place(flags.bundle);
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
  if (has_program) return verify_application(flags, site, manifest, options.layout);
  fit_to_allocation(options.plan, site.launcher.allocation);
  options.allow_tcp_fallback = flags.site.options.force;
  return report_verdict(flags, manifest.tuning.level(),
                        verify_and_keep_verdict(site, manifest, options));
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
  flags->program.add_to(command);
  add_level_flag(command, flags->level, "The level to time a program with");
  command.add_flag("--strict", flags->strict, "Also exit with 3 when the result is inconclusive");
  add_json_flag(command, flags->json);
  return [flags] { return run_verify(*flags); };
}

}  // namespace hatmpi
