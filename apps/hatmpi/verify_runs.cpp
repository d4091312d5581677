#include "verify_runs.hpp"

#include "verify/application.hpp"
#include "workflow/replay.hpp"
#include "workflow/verify.hpp"

namespace hatmpi {
namespace {

// What runs of one program or replay have shown.
struct TimedRuns {
  ProgramVerdict verdict;

  Document document() const {
    const Comparison& runs = verdict.runs;
    return {{"passed", !verdict.judgement().loses()},
            {"speedup", round_to_digits(runs.speedup(), 4)},
            {"low", round_to_digits(runs.low(), 4)},
            {"high", round_to_digits(runs.high(), 4)}};
  }
  bool is_a_finding(bool strict) const {
    return verdict.judgement().loses() || (strict && !verdict.judgement().gains);
  }
};

TimedRuns time_runs(const VerifyFlags& flags, const Site& site, const Layout& layout,
                    ProgramRunner runner, const std::string& subject) {
  // An earlier replay may have changed its status.
  const Manifest manifest = part_to_verify(load_bundle_in_place(flags.bundle), layout.densest());
  const Level level = flags.level.value_or(manifest.tuning.level());
  const ProgramVerdict verdict = verify_program(site, {manifest.at(level), manifest.home}, layout,
                                                runner, flags.options.pairs);
  // No job gets the other level without asking, so one program's loss there fails nothing.
  if (level == manifest.tuning.level())
    keep_programs_verdict(manifest, figure_of(subject, verdict.runs), verdict.judgement().loses());
  return {verdict};
}

}  // namespace

Exit verify_application(const VerifyFlags& flags, const Site& site, const Layout& layout) {
  if (!flags.site.options.force) require_fabric_for(site, layout);
  const TimedRuns runs =
      time_runs(flags, site, layout, {site, layout, flags.program.program().value()},
                shell_line(flags.program.words));
  print_result(flags.json, runs.document(), runs.verdict.sentence() + "\n");
  return runs.is_a_finding(flags.strict) ? Exit::finding : Exit::done;
}

Exit verify_replays(const VerifyFlags& flags) {
  std::vector<StoredTrace> replays;
  Layout largest{1, {1}};
  for (const auto& file : flags.traces) {
    replays.push_back(placed(StoredTrace::load(file), flags.layout, flags.site.allocation()));
    const Layout& layout = replays.back().layout;
    largest = {std::max(largest.nodes, layout.nodes),
               {std::max(largest.densest(), layout.densest())}};
  }
  if (flags.site.submit)
    return flags.site.submit_job({largest.nodes, largest.ranks_per_node}, flags.json);
  const Site site = flags.site.open(largest.nodes);
  require_worker_for(site, replays[0].layout, flags.site.options.force);
  Document document{{"passed", true}, {"replays", Document::array()}};
  std::string text;
  bool has_finding = false;
  for (const StoredTrace& replay : replays) {
    const std::string name = plain_name(replay.file.filename());
    const TimedRuns runs =
        time_runs(flags, site, replay.layout, replay.runner_on(site), "the replay of " + name);
    document["replays"].push_back({{"trace", name}});
    document["replays"].back().update(runs.document());
    if (runs.verdict.judgement().loses()) document["passed"] = false;
    text += fmt::format("{}: {}\n", name, runs.verdict.sentence());
    has_finding = has_finding || runs.is_a_finding(flags.strict);
  }
  print_result(flags.json, document, text);
  return has_finding ? Exit::finding : Exit::done;
}

}  // namespace hatmpi
