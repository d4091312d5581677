#include "workflow/stage.hpp"

#include <numeric>

#include "support/log.hpp"
#include "support/progress.hpp"
#include "workflow/budget.hpp"
#include "workflow/search_stage.hpp"

namespace hatmpi {
namespace {

std::vector<double> expected_seconds(const CampaignStages& stages, const LiveRun& live) {
  const Machine& machine = live.site.machine;
  const PlannedCampaign planned{machine, live.campaign, sweeps_under(machine, {}, live.campaign)};
  const CostEstimate estimate = plan_stages(stages, live.model, planned, live.site.seconds_left());
  std::vector<double> seconds = estimate.stage_seconds;
  for (size_t i = 0; i < stages.size(); ++i) {
    if (stages[i].judges_the_result)
      seconds[i] = estimate.total.seconds * (1 / measuring_share_of_time - 1);
  }
  return seconds;
}

}  // namespace

CampaignResult LiveRun::result() const {
  CampaignResult result{dataset(), row_count(dataset()) - rows_before, launches,
                        has_finished_threshold && has_finished_search, journal->failures()};
  for (const auto& entry : untried) result.untried_settings.insert(entry.second);
  return result;
}

double DryRun::seconds_per_launch() const {
  return guessed_seconds_per_launch(planned.campaign.tuning.layout);
}

double DryRun::seconds_spent() const {
  return std::accumulate(estimate.parts.begin(), estimate.parts.end(),
                         seconds_per_launch() * static_cast<double>(estimate.launches),
                         [](double sum, const auto& part) { return sum + part.cost.seconds; });
}

void run_stages(const CampaignStages& stages, LiveRun& run) {
  const Budget budget(run.site.now(), run.site.deadline, run.campaign.is_verified());
  Progress progress(
      Progress::has_bar() ? expected_seconds(stages, run) : std::vector<double>(stages.size()),
      run.site.seconds_left());
  for (const auto& stage : stages) {
    if (run.is_stopped) return;
    progress.begin_stage(stage.name);
    const double start = run.site.now();
    const int launches_before = run.launches;
    Site limited = run.site;
    limited.deadline = start + budget.seconds_for(stage.share, start);
    stage.run(run, limited);
    if (run.launches > launches_before)
      log_debug(fmt::format("{} took {}", stage.name, format_seconds(run.site.now() - start)));
  }
}

CostEstimate plan_stages(const CampaignStages& stages, const Model& model,
                         const PlannedCampaign& planned, double seconds) {
  const Budget budget(0, seconds, planned.campaign.is_verified());
  DryRun run{model, planned};
  for (const auto& stage : stages) {
    const double before = run.seconds_spent();
    stage.plan(run, budget.seconds_for(stage.share, before));
    run.estimate.stage_seconds.push_back(run.seconds_spent() - before);
  }
  for (const auto& part : run.estimate.parts) run.estimate.total.points += part.cost.points;
  run.estimate.total.seconds = run.seconds_spent();
  return run.estimate;
}

}  // namespace hatmpi
