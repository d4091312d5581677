#include <iostream>

#include "commands.hpp"
#include "import/osu_table.hpp"
#include "site_flags.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

struct BenchFlags {
  std::string out;
  std::string replay;
  std::string machine;
  SiteFlags site;
  CampaignFlags campaign;
  bool simulate = false;
  Strings calibration;
  bool osu = false;
  bool json = false;
};

Exit report_campaign(const BenchFlags& flags, const CampaignResult& result) {
  log_shortfalls(result);
  const Dataset& dataset = result.dataset;
  if (flags.osu) {
    std::cout << format_osu_tables(dataset.measurements);
    return Exit::done;
  }
  Strings next{"hatmpi", "emit", "--data", flags.out, "--out", "BUNDLE"};
  if (const auto nodes = flags.campaign.request.tuning.layout.nodes)
    append(next, {"--nodes", std::to_string(*nodes)});
  print_result(
      flags.json,
      {{"dataset", flags.out},
       {"measurements", dataset.measurements.size()},
       {"thresholds", dataset.protocols.size()},
       {"new_rows", result.new_rows},
       {"launches", result.launches},
       {"complete", result.complete}},
      fmt::format("{} holds {} collective and {} threshold rows; {} are new, from {}.\nNext: {}\n",
                  flags.out, dataset.measurements.size(), dataset.protocols.size(), result.new_rows,
                  quantity(result.launches, "launch", "launches"), shell_line(next)));
  return Exit::done;
}

Exit run_bench(const BenchFlags& flags) {
  const Model model = load_named_model(flags.campaign.model);
  const bool is_for_nodes_at_hand = flags.replay.empty() && flags.machine.empty();
  const CampaignRequest request =
      is_for_nodes_at_hand ? flags.campaign.request_on(flags.site) : flags.campaign.request;
  const std::optional<double> budget = flags.site.options.budget;
  const auto dry_run = [&](const PlannedCampaign& planned, std::optional<double> limit) {
    return print_dry_run(
        plan_stages(measuring_stages(planned.campaign), model, planned, usable_seconds(limit, {})),
        limit, false, flags.json);
  };
  if (!flags.replay.empty()) {
    Replay replay(flags.replay, request, flags.out);
    return flags.campaign.dry_run ? dry_run(replay.planned(), std::nullopt)
                                  : report_campaign(flags, replay.run(model, budget));
  }
  if (flags.campaign.dry_run)
    return dry_run(plan_campaign(request, flags.site.launch.launcher(), flags.machine), budget);
  if (flags.simulate)
    return report_campaign(
        flags, simulate(flags.machine, flags.calibration, request, budget, model, flags.out));
  if (!flags.machine.empty())
    throw InputError("--machine is for --dry-run and --simulate; a live run probes its own nodes");
  request.check_input();
  if (flags.site.submit) return flags.site.submit_job(request.measured_layout(), flags.json);
  const Site site = flags.site.open(request.measured_layout().nodes);
  return report_campaign(
      flags, run_live(site, model, campaign_on(site, request, flags.site.options), flags.out));
}

}  // namespace

Action define_bench(CLI::App& command) {
  auto flags = std::make_shared<BenchFlags>();
  command.add_option("--out", flags->out, "The dataset folder to write or continue")
      ->required()
      ->type_name("DATASET");
  flags->campaign.add_to(command);
  command
      .add_flag("--settings", flags->campaign.request.settings,
                "Also race the launch-time settings, as tune does")
      ->excludes("--no-settings");
  flags->site.add_to(command);
  command.add_option("--replay", flags->replay, "Ask a recorded dataset, not a machine")
      ->type_name("DATASET")
      ->excludes("--submit");
  command.add_option("--machine", flags->machine, "The machine to plan for or simulate")
      ->type_name("FILE")
      ->excludes("--replay");
  command
      .add_flag("--simulate", flags->simulate,
                "Ask SimGrid about the --machine, and launch nothing")
      ->needs("--machine")
      ->excludes("--replay")
      ->excludes("--submit");
  command
      .add_option("--calibrate", flags->calibration,
                  "Fit the simulation to these real measurements")
      ->type_name("DATASET")
      ->needs("--simulate");
  add_json_flag(command, flags->json);
  command.add_flag("--osu", flags->osu, "Print the dataset as OSU-format tables")
      ->excludes("--json");
  return [flags] { return run_bench(*flags); };
}

}  // namespace hatmpi
