#include "workflow/replay.hpp"

#include "bundle/manifest.hpp"
#include "commands.hpp"
#include "machine/machine_file.hpp"
#include "replay/trace_file.hpp"
#include "site_flags.hpp"
#include "workflow/simulation.hpp"

namespace hatmpi {
namespace {

struct ReplayFlags {
  std::string trace;
  WantedLayout layout;
  SiteFlags site;
  std::optional<int> runs;
  bool simulate = false;
  std::string machine;
  Strings calibration;
  Text bundle;
  std::optional<Level> level;
  bool json = false;
};

ReplayResult simulated(const ReplayFlags& flags, const CallTrace& trace,
                       const StoredTrace& stored) {
  SimulatedSite site{load_machine(flags.machine),
                     flags.calibration,
                     {},
                     now_seconds() + flags.site.options.budget.value_or(no_deadline)};
  const auto cores = site.machine.cpu.cores;
  const Allocation unlimited{
      .nodes = max_ranks,
      .slots_per_node = cores ? std::optional(static_cast<int>(*cores)) : std::nullopt};
  const StoredTrace replay = placed(stored, flags.layout, unlimited);
  if (flags.bundle) {
    const Manifest manifest =
        with_both_levels(load_manifest(*flags.bundle)).for_layout(replay.layout.densest());
    site.tuning = manifest.at(flags.level.value_or(manifest.tuning.level()));
  }
  unwind_on_signals();
  return simulate_replay(trace, replay, site);
}

ReplayResult live(const ReplayFlags& flags, const CallTrace& trace, const StoredTrace& replay) {
  const Site site = flags.site.open(replay.layout.nodes);
  require_worker_for(site, replay.layout, flags.site.options.force);
  const std::set<int> findings = trace.replaceable();
  return time_replay(site, replay, findings, flags.runs.value_or(findings.empty() ? 3 : 6));
}

Exit run_replay(const ReplayFlags& flags) {
  const CallTrace trace = load_trace(flags.trace);
  StoredTrace stored = StoredTrace::of(flags.trace, trace);
  if (!flags.simulate) stored = placed(stored, flags.layout, flags.site.allocation());
  if (flags.site.submit)
    return flags.site.submit_job({stored.layout.nodes, stored.layout.ranks_per_node}, flags.json);
  const ReplayResult result = (flags.simulate ? simulated : live)(flags, trace, stored);
  print_result(flags.json, replay_document(trace, result), replay_text(trace, result));
  return Exit::done;
}

}  // namespace

Action define_replay(CLI::App& command) {
  auto flags = std::make_shared<ReplayFlags>();
  command.add_option("TRACE", flags->trace, "A trace from 'hatmpi profile --trace'")->required();
  add_layout_flags(command, flags->layout);
  command.get_option("--nodes")->description("Nodes to spread the ranks over (default: as traced)");
  command.get_option("--ranks-per-node")->description("Ranks on each node (default: as traced)");
  flags->site.add_to(command);
  add_count(command, "--runs", flags->runs, 1, 1000,
            "How often to replay (default: 3, or 6 with hand-written collectives)");
  auto* machine =
      command.add_option("--machine", flags->machine, "The machine to simulate")->type_name("FILE");
  auto* simulate =
      command.add_flag("--simulate", flags->simulate, "Replay in SimGrid, and launch nothing")
          ->needs(machine)
          ->excludes("--submit", "--hostfile", "--runs");
  machine->needs(simulate);
  command
      .add_option("--calibrate", flags->calibration,
                  "Fit the simulation to these real measurements")
      ->type_name("DATASET")
      ->needs(simulate);
  command.add_option("--bundle", flags->bundle, "Also simulate with this bundle")
      ->type_name("BUNDLE")
      ->needs(simulate);
  add_level_flag(command, flags->level, "The level of that bundle");
  command.get_option("--level")->needs("--bundle");
  add_json_flag(command, flags->json);
  return [flags] { return run_replay(*flags); };
}

}  // namespace hatmpi
