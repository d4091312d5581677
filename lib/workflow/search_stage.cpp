#include "workflow/search_stage.hpp"

#include "machine/site_defaults.hpp"
#include "measure/live.hpp"
#include "search/discards.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

SweepCost sum_of(const std::vector<SweepCost>& costs, size_t first, size_t last) {
  SweepCost sum;
  for (size_t i = first; i < last; ++i)
    sum = {sum.points + costs[i].points, sum.seconds + costs[i].seconds};
  return sum;
}

// Rows under different thresholds cannot be compared, so a dataset keeps to one.
void require_same_threshold(const Dataset& dataset, const std::string& label,
                            const fs::path& folder) {
  for (const auto& row : dataset.measurements) {
    if (row.settings.empty() || row.settings == label) continue;
    throw InputError(
        "{} was measured under the threshold and settings {}, and these options give {}; choose a "
        "new folder",
        folder.string(), row.settings, label);
  }
}

void require_candidates(const Journal& journal, const LiveMeasurer& measurer,
                        const fs::path& folder) {
  std::vector<Failure> discarded = measurer.discarded();
  append(discarded, journal.failures());
  const Discards discards = sum_up_discards(journal.dataset().measurements, discarded);
  if (!discards.leave_a_hole) return log_warnings(discards.sentences);
  throw RunError("{}, so there is nothing to choose from; what was measured is in {}",
                 join(discards.sentences, "; "), folder.string());
}

}  // namespace

std::vector<Sweep> sweeps_under(const Machine& machine, const LaunchSettings& settings,
                                const Campaign& campaign) {
  const TuningOptions& tuning = campaign.tuning;
  Plan plan = campaign.plan;
  const bool is_open_ended =
      plan.settings && !tuning.names_calls() && plan.collectives == usual_collectives();
  // Without a switch for each collective, hcoll can only go after all the main ones have been
  // timed.
  if (is_open_ended && may_displace_hcoll(machine) && machine.stack.hcoll_switches.empty())
    plan.collectives = main_collectives();
  std::vector<Sweep> sweeps = plan_sweeps(machine, tuning.layout, plan, tuning.focus);
  if (!is_open_ended) return sweeps;
  const bool is_simple =
      std::any_of(settings.begin(), settings.end(), [](const LaunchSetting& one) {
        return one.sets_any("OMPI_MCA_coll_han_use_simple_allreduce") ||
               one.label == "coll_han_use_allreduce_algorithm=simple";
      });
  const auto beneath = sweeps_beneath_han(machine, tuning.layout, plan, sweeps, is_simple);
  // Sweeps of one layout share a launch, and the densest comes first.
  const auto place = std::find_if(sweeps.begin(), sweeps.end(), [&](const Sweep& sweep) {
    return sweep.layout != tuning.layout.densest();
  });
  sweeps.insert(place, beneath.begin(), beneath.end());
  return sweeps;
}

SearchOptions search_options(const Campaign& campaign, double deadline, Journal& journal) {
  return {.exhaustive = campaign.exhaustive,
          .assume_commutative = campaign.tuning.rules.assumes(Assumption::commutative),
          .deadline = deadline,
          .save = [&journal](const auto& rows) { journal.record(rows); },
          .larger_nodes = campaign.larger_nodes};
}

// Like the search, it gives up first what costs most for its weight, which is the largest sizes.
void plan_search(DryRun& run, double seconds) {
  const PlannedCampaign& planned = run.planned;
  CostEstimate& estimate = run.estimate;
  const auto& sweeps = planned.sweeps;
  std::set<int> layouts;
  for (const auto& sweep : sweeps) layouts.insert(sweep.layout);
  estimate.launches += layouts.size();
  seconds -= run.seconds_per_launch() * static_cast<double>(layouts.size());
  Posterior posterior(run.model, planned.machine, {});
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

void run_search(LiveRun& run, const Site& site) {
  const Campaign& campaign = run.campaign;
  const LaunchSettings& settings = run.settings->winners();
  LiveOptions live{campaign.tuning.layout.nodes, campaign.plan.pace, variables_of(settings),
                   label_of(settings, run.threshold.label()), campaign.allow_tcp_fallback};
  add_variables(live.settings, run.threshold.variables());
  if (!campaign.exhaustive) live.pace.drop_percent = 200;
  require_same_threshold(run.dataset(), live.settings_label, run.folder);

  Site running = site;
  running.machine = machine_under(site.machine, settings);
  running.machine.stack.hcoll_switches = run.dataset().machine.stack.hcoll_switches;
  const std::vector<Sweep> sweeps = sweeps_under(running.machine, settings, campaign);
  LiveMeasurer measurer(running, live, *run.journal);
  Posterior posterior(run.model, running.machine, run.dataset().measurements);
  if (!sweeps.empty())
    log_step(fmt::format("measuring {} sweeps with the threshold at {}", sweeps.size(),
                         live.settings_label));
  SearchOptions options = search_options(campaign, site.deadline - closing_seconds, *run.journal);
  options.now = [&site] { return site.now(); };
  try {
    run.has_finished_search = search(posterior, measurer, sweeps, options);
  } catch (const OutOfTime&) {
    run.has_finished_search = false;
  }
  require_candidates(*run.journal, measurer, run.folder);
  run.launches += measurer.launches();
}

}  // namespace hatmpi
