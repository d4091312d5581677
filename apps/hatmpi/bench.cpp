#include "commands.hpp"
#include "dataset/dataset_file.hpp"
#include "import/osu_table.hpp"
#include "simulate.hpp"
#include "site_flags.hpp"

namespace hatmpi {
namespace {

struct BenchFlags {
  std::string out;
  std::string replay;
  std::string machine;
  SiteFlags site;
  CampaignFlags campaign;
  SimulationFlags simulation;
  bool osu = false;
  bool json = false;
};

Exit report_campaign(const BenchFlags& flags, const CampaignResult& result) {
  log_shortfalls(result);
  const Dataset& dataset = result.dataset;
  if (flags.osu) {
    print_result(false, {}, format_osu_tables(dataset.measurements));
    return Exit::done;
  }
  print_result(flags.json,
               {{"dataset", flags.out},
                {"measurements", dataset.measurements.size()},
                {"thresholds", dataset.protocols.size()},
                {"new_rows", result.new_rows},
                {"launches", result.launches},
                {"complete", result.complete}},
               fmt::format("{} holds {} collective and {} threshold rows; {} are new, from {} "
                           "launch(es).\nNext: {}\n",
                           flags.out, dataset.measurements.size(), dataset.protocols.size(),
                           result.new_rows, result.launches,
                           shell_line({"hatmpi", "emit", "--data", flags.out, "--out", "BUNDLE"})));
  return Exit::done;
}

Exit bench_replay(const BenchFlags& flags, const Model& model) {
  const Dataset recorded = load_dataset(flags.replay);
  if (fs::exists(flags.out) && fs::equivalent(flags.out, flags.replay))
    throw InputError("--out is the dataset being replayed");
  const auto layout = layout_of(recorded);
  if (!layout) throw InputError("{} has no collective measurements to replay", flags.replay);
  Campaign campaign = flags.campaign.resolve(*layout);
  campaign.plan.threshold = false;
  if (!flags.campaign.max_bytes && flags.campaign.plan.empty())
    campaign.plan.max_bytes = max_message_bytes;
  const LayoutFlags& asked = flags.campaign.tuning.layout;
  ReplayMeasurer recording(recorded.measurements);
  const auto sweeps = recorded_sweeps(recording, campaign.plan,
                                      asked.nodes || !asked.ranks_per_node.empty()
                                          ? std::optional(campaign.tuning.layout)
                                          : std::nullopt);
  if (flags.campaign.dry_run)
    return print_dry_run(model, recorded.machine, sweeps, campaign, flags.json);
  const double deadline = now_seconds() + flags.site.budget.value_or(no_deadline);
  return report_campaign(flags, run_offline(recording, recorded.machine, sweeps, model, campaign,
                                            flags.out, deadline));
}

Exit run_bench(const BenchFlags& flags) {
  const Model model = load_named_model(flags.campaign.tuning.model);
  if (!flags.replay.empty()) return bench_replay(flags, model);
  if (flags.campaign.dry_run)
    return plan_only(flags.site, flags.campaign, flags.machine, model, flags.json);
  if (flags.simulation.enabled) {
    return report_campaign(flags, flags.simulation.run(flags.machine, flags.campaign,
                                                       flags.site.budget, model, flags.out));
  }
  if (!flags.machine.empty())
    throw InputError("--machine is for --dry-run and --simulate; a live run probes its own nodes");
  flags.campaign.check_input();
  if (flags.site.submit) return flags.site.submit_job(flags.campaign.tuning.layout, flags.json);
  const Site site = flags.site.open(flags.campaign.tuning.layout.nodes);
  Campaign campaign = flags.campaign.resolve(natural_layout(site));
  campaign.allow_tcp_fallback = flags.site.force;
  require_runnable(site, campaign.tuning.layout);
  return report_campaign(flags, run_live(site, model, campaign, flags.out));
}

}  // namespace

Action define_bench(CLI::App& command) {
  auto flags = std::make_shared<BenchFlags>();
  command.add_option("--out", flags->out, "The dataset folder to write or continue")
      ->required()
      ->type_name("DATASET");
  flags->campaign.add_to(command);
  flags->site.add_to(command);
  command.add_option("--replay", flags->replay, "Ask a recorded dataset, not a machine")
      ->type_name("DATASET")
      ->excludes("--submit");
  command.add_option("--machine", flags->machine, "The machine to plan for or simulate")
      ->type_name("FILE")
      ->excludes("--replay");
  flags->simulation.add_to(command);
  add_json_flag(command, flags->json);
  command.add_flag("--osu", flags->osu, "Print the dataset as OSU-format tables")
      ->excludes("--json");
  return [flags] { return run_bench(*flags); };
}

}  // namespace hatmpi
