#include "workflow/campaign.hpp"

#include "dataset/dataset_file.hpp"
#include "machine/site_defaults.hpp"
#include "measure/hcoll_switches.hpp"
#include "workflow/budget.hpp"
#include "workflow/catching_up.hpp"
#include "workflow/search_stage.hpp"
#include "workflow/settings_stage.hpp"
#include "workflow/threshold_stage.hpp"

namespace hatmpi {
namespace {

void plan_opening(DryRun& run, double /*seconds*/) {
  if (may_displace_hcoll(run.planned.machine)) run.estimate.launches += 2;
}

void open_dataset(LiveRun& run, const Site& site) {
  const TuningOptions& tuning = run.campaign.tuning;
  Machine machine = site.machine;
  if (!fs::exists(run.folder / machine_file))
    machine.stack.hcoll_switches = working_hcoll_switches(site, tuning.layout);
  run.journal = std::make_unique<Journal>(run.folder, machine);
  run.rows_before = row_count(run.dataset());
  record_run(site, run.health, *run.journal);
  run.settings.emplace(run.dataset(), tuning,
                       tuning.settings.enabled ? jobs_of(tuning.layout) : std::vector<Shape>{});
}

CampaignStage settings_stage(std::string name, double share, std::span<const Stage> stages) {
  return {std::move(name), share,
          [stages](DryRun& run, double seconds) { plan_settings(run, stages, seconds); },
          [stages](LiveRun& run, const Site& site) { run_settings(run, stages, site); }};
}

}  // namespace

CampaignStages measuring_stages(const Campaign& campaign) {
  const bool searches = !campaign.plan.collectives.empty();
  return {{"preparing", 1, plan_opening, open_dataset},
          settings_stage("settings for messages", settings_share_of_time, stages_before_threshold),
          {"the threshold", searches ? threshold_share_of_time : 1, plan_threshold, run_threshold},
          settings_stage("settings for collectives", searches ? settings_share_of_time : 1,
                         stages_after_threshold),
          {"collective algorithms", 1, plan_search, run_search},
          {"catching up", std::nullopt, plan_catching_up, catch_up}};
}

double seconds_to_tune(const Model& model, const Machine& machine, const Layout& layout) {
  const Campaign campaign{{.settings = true}, {layout}};
  const PlannedCampaign planned{machine, campaign, sweeps_under(machine, {}, campaign)};
  return plan_stages(measuring_stages(campaign), model, planned, no_deadline).total.seconds /
         measuring_share_of_time;
}

int row_count(const Dataset& dataset) {
  return static_cast<int>(dataset.measurements.size() + dataset.protocols.size() +
                          dataset.traffic.size());
}

void record_run(const Site& site, const std::vector<NodeFigure>& health, Journal& journal) {
  RunRecord run = journal.dataset().run;
  if (row_count(journal.dataset()) == 0) {
    run = {date_text(std::time(nullptr))};
    for (const auto& host : site.hosts) run.hosts.push_back(plain_name(host));
  }
  if (!health.empty()) run.health = health;
  journal.record(run);
}

void require_something_to_measure(const Machine& machine, const Campaign& campaign) {
  if (campaign.plan.collectives.empty() || !campaign.tuning.focus.empty() ||
      !plan_sweeps(machine, campaign.tuning.layout, campaign.plan, {}).empty())
    return;
  throw InputError(
      "there is nothing to measure: no size and rank count fits the layout, the sizes and the "
      "memory bound");
}

CampaignResult run_live(const Site& site, const Model& model, const Campaign& campaign,
                        const fs::path& folder) {
  require_something_to_measure(site.machine, campaign);
  LiveRun run{site, model, campaign, folder};
  run_stages(measuring_stages(campaign), run);
  return run.result();
}

CampaignResult run_offline(Measurer& measurer, const Machine& machine,
                           const std::vector<Sweep>& sweeps, const Model& model,
                           const Campaign& campaign, const fs::path& folder, double deadline) {
  if (sweeps.empty())
    throw InputError("there is nothing to ask for: no point fits these collectives and sizes");
  Journal journal(folder, machine);
  const int rows_before = row_count(journal.dataset());
  Posterior posterior(model, machine, journal.dataset().measurements);
  SearchOptions options = search_options(campaign, deadline, journal);
  options.refines = false;
  const bool complete = search(posterior, measurer, sweeps, options);
  return {journal.dataset(), row_count(journal.dataset()) - rows_before, 0, complete, {}};
}

}  // namespace hatmpi
