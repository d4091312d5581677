#include "workflow/estimate.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "measure/live.hpp"
#include "search/race.hpp"
#include "workflow/budget.hpp"
#include "workflow/settings_stage.hpp"

namespace hatmpi {
namespace {

// Guesses, for this estimate only. A live run goes by the clock.
constexpr double typical_message_us = 150;
constexpr int points_per_raced_job = 30;

SweepCost sum_of(const std::vector<SweepCost>& costs, size_t first, size_t last) {
  SweepCost sum;
  for (size_t i = first; i < last; ++i)
    sum = {sum.points + costs[i].points, sum.seconds + costs[i].seconds};
  return sum;
}

double seconds_in(const CostEstimate& estimate, const Layout& layout) {
  return std::accumulate(
      estimate.parts.begin(), estimate.parts.end(),
      guessed_seconds_per_launch(layout) * static_cast<double>(estimate.launches),
      [](double sum, const auto& part) { return sum + part.cost.seconds; });
}

void add_threshold_stage(const Campaign& campaign, double seconds, CostEstimate& estimate) {
  const Layout& layout = campaign.tuning.layout;
  const Plan& plan = campaign.plan;
  const auto jobs = jobs_of(layout);
  for (const Shape& job : jobs) {
    for (const Path path : paths_of(layout_of(job))) {
      const int points = static_cast<int>(protocol_sizes().size() * all_sends.size()) * 3;
      estimate.parts.push_back(
          {"threshold " + name_of(path),
           {2, path == Path::inter ? 2 : 1},
           protocol_sizes().back(),
           {points, points * live_seconds_for(plan.threshold_pace, typical_message_us)}});
    }
    ++estimate.launches;
  }
  if (jobs.empty() || plan.threshold_rounds == 0) return;
  const auto layouts = static_cast<int>(jobs.size());
  const double each =
      points_per_raced_job * live_seconds_for(plan.pace, typical_message_us * layout.densest());
  const int wanted = layouts * std::min(plan.threshold_rounds, policy::rounds_to_win) *
                     static_cast<int>(policy::shortlist_length + 1);
  const auto affordable = static_cast<int>(std::clamp(
      (seconds - seconds_in(estimate, layout)) / (each + guessed_seconds_per_launch(layout)), 0.0,
      1.0 * wanted));
  // Two launches under one value and two under the default are the least that shows anything.
  const bool fits = affordable >= std::min(4 * layouts, wanted);
  const int launches = fits ? affordable : wanted;
  (fits ? estimate.parts : estimate.left_out)
      .push_back({"threshold in real jobs",
                  jobs[0],
                  fits ? protocol_sizes().back() : protocol_sizes().front(),
                  {launches * points_per_raced_job, launches * each}});
  if (fits) estimate.launches += launches;
}

// As if nothing won, so that each stage has one race.
void add_settings(const PlannedCampaign& planned, const std::vector<Stage>& stages, double seconds,
                  CostEstimate& estimate) {
  const Layout& layout = planned.campaign.tuning.layout;
  const Plan& plan = planned.campaign.plan;
  const double end = seconds_in(estimate, layout) +
                     settings_share_of_time * (seconds - seconds_in(estimate, layout));
  const Dataset empty{planned.machine};
  ForwardSelection selection(empty, layout, jobs_of(layout));
  const int rounds = std::min(plan.threshold_rounds, policy::rounds_to_win);
  for (const Stage stage : stages) {
    selection.select(stage, [&](const Race& race) {
      const auto arms = arms_to_race(race, planned.machine, planned.campaign);
      if (arms.empty()) return;
      std::set<TrafficPoint> baseline;
      size_t points = 0;
      for (const auto& arm : arms) {
        baseline.insert(arm.points.begin(), arm.points.end());
        points += arm.points.size();
      }
      const double timed = rounds * static_cast<double>(points + baseline.size());
      const double timing =
          timed * live_seconds_for(plan.pace, typical_message_us * layout.densest());
      const double launches =
          rounds * static_cast<double>((in_shared_jobs(arms).size() + 1) * jobs_of(layout).size());
      const double left = end - seconds_in(estimate, layout);
      const bool runs = replaces_transport(stage) || has_time_for_settings(left, layout);
      const double part =
          runs ? std::clamp(left / (timing + launches * guessed_seconds_per_launch(layout) + 1e-9),
                            0.0, 1.0)
               : 0;
      const auto add = [&](std::vector<CostEstimate::Part>& list, double share, Bytes bytes) {
        if (share > 0)
          list.push_back({name_of(stage) + " settings",
                          jobs_of(layout)[0],
                          bytes,
                          {static_cast<int>(share * timed), share * timing}});
      };
      add(estimate.parts, part, baseline.rbegin()->bytes);
      add(estimate.left_out, 1 - part, 0);
      estimate.launches += static_cast<size_t>(part * launches);
    });
  }
}

// Like the search, it gives up first what costs most for its weight, which is the largest sizes.
void add_sweeps(const Model& model, const PlannedCampaign& planned, double seconds,
                CostEstimate& estimate) {
  const auto& sweeps = planned.sweeps;
  Posterior posterior(model, planned.machine, {});
  std::vector<std::vector<SweepCost>> costs;
  std::vector<size_t> kept;
  std::set<std::pair<double, size_t>> dearest;
  const auto offer_last_size = [&](size_t i) {
    if (kept[i] > 0)
      dearest.emplace(costs[i][kept[i] - 1].seconds / sweeps[i].weights[kept[i] - 1], i);
  };
  for (size_t i = 0; i < sweeps.size(); ++i) {
    costs.push_back(expected_costs(posterior, sweeps[i], planned.campaign.plan.pace,
                                   planned.campaign.exhaustive));
    kept.push_back(costs[i].size());
    seconds -= sum_of(costs[i], 0, kept[i]).seconds;
    offer_last_size(i);
  }
  while (seconds < 0 && !dearest.empty()) {
    const size_t i = dearest.extract(std::prev(dearest.end())).value().second;
    seconds += costs[i][--kept[i]].seconds;
    offer_last_size(i);
  }
  for (size_t i = 0; i < sweeps.size(); ++i) {
    const auto part = [&](size_t named, size_t first, size_t last) {
      return CostEstimate::Part{name_of(sweeps[i].collective), sweeps[i].shape,
                                sweeps[i].cells[named].cell.bytes, sum_of(costs[i], first, last)};
    };
    if (kept[i] > 0) estimate.parts.push_back(part(kept[i] - 1, 0, kept[i]));
    if (kept[i] < costs[i].size())
      estimate.left_out.push_back(part(kept[i], kept[i], costs[i].size()));
  }
}

}  // namespace

CostEstimate estimate_cost(const Model& model, const PlannedCampaign& planned, double seconds) {
  const Campaign& campaign = planned.campaign;
  const Layout& layout = campaign.tuning.layout;
  CostEstimate estimate;
  add_settings(planned, {stages_before_threshold.begin(), stages_before_threshold.end()}, seconds,
               estimate);
  const double spent = seconds_in(estimate, layout);
  if (campaign.plan.threshold)
    add_threshold_stage(
        campaign,
        planned.sweeps.empty() ? seconds : spent + threshold_share_of_time * (seconds - spent),
        estimate);
  add_settings(planned, {stages_after_threshold.begin(), stages_after_threshold.end()}, seconds,
               estimate);
  std::set<int> layouts;
  for (const auto& sweep : planned.sweeps) layouts.insert(sweep.layout);
  estimate.launches += layouts.size();
  add_sweeps(model, planned, seconds - seconds_in(estimate, layout), estimate);
  for (const auto& part : estimate.parts) estimate.total.points += part.cost.points;
  estimate.total.seconds = seconds_in(estimate, layout);
  return estimate;
}

double seconds_to_tune(const Model& model, const Machine& machine, const Layout& layout) {
  const Campaign campaign{{.settings = true}, {layout}};
  const PlannedCampaign planned{machine, campaign, plan_sweeps(machine, layout, campaign.plan, {})};
  return estimate_cost(model, planned, no_deadline).total.seconds / measuring_share_of_time;
}

}  // namespace hatmpi
