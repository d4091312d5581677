#include "workflow/stage.hpp"

#include <numeric>

#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {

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
  for (const auto& stage : stages) {
    if (run.is_stopped) return;
    const double start = run.site.now();
    const int launches_before = run.launches;
    Site limited = run.site;
    limited.deadline = start + budget.seconds_for(stage.share, start);
    stage.run(run, limited);
    if (run.launches > launches_before)
      log_info(fmt::format("{} took {}", stage.name, format_seconds(run.site.now() - start)));
  }
}

CostEstimate plan_stages(const CampaignStages& stages, const Model& model,
                         const PlannedCampaign& planned, double seconds) {
  const Budget budget(0, seconds, planned.campaign.is_verified());
  DryRun run{model, planned};
  for (const auto& stage : stages)
    stage.plan(run, budget.seconds_for(stage.share, run.seconds_spent()));
  for (const auto& part : run.estimate.parts) run.estimate.total.points += part.cost.points;
  run.estimate.total.seconds = run.seconds_spent();
  return run.estimate;
}

}  // namespace hatmpi
