#include "workflow/campaign.hpp"

#include "decide/threshold_entrants.hpp"
#include "measure/live.hpp"
#include "measure/protocol_sweep.hpp"
#include "search/discards.hpp"
#include "search/race.hpp"
#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

SearchOptions search_options(const Campaign& campaign, double deadline, Journal& journal) {
  return {campaign.exhaustive, campaign.tuning.rules.assume_commutative, deadline,
          [&journal](const auto& rows) { journal.record(rows); }};
}

int row_count(const Dataset& dataset) {
  return static_cast<int>(dataset.measurements.size() + dataset.protocols.size() +
                          dataset.traffic.size());
}

// False when Open MPI does not use UCX.
bool sweep_each_job(const Site& site, const Campaign& campaign, Journal& journal, int& launches) {
  Text pml = site.machine.stack.pml;
  for (const Shape& job : jobs_of(campaign.tuning.layout)) {
    with_second_launch([&] {
      ++launches;
      const Text used = sweep_protocols(site, job, campaign.plan.threshold_pace,
                                        campaign.allow_tcp_fallback, journal);
      // A dataset that has every row already needs no launch.
      if (used)
        pml = used;
      else
        --launches;
    });
  }
  if (pml.value_or("ucx") == "ucx") return true;
  log_warning(
      fmt::format("Open MPI uses the {} pml, not UCX, so a threshold would do nothing here", *pml));
  return false;
}

std::vector<Entrant> shortlisted(const Dataset& dataset, const TuningOptions& options) {
  const ThresholdLimits limits = limits_of(dataset.machine, options);
  const std::vector<Shape> jobs = jobs_of(options.layout);
  std::vector<Entrant> entrants;
  for (const auto& values :
       shortlist_thresholds(protocol_curves(dataset.protocols, jobs[0]), limits)) {
    if (limits.allow(values))
      entrants.push_back(threshold_entrant(values, dataset.protocols, jobs, limits));
  }
  return entrants;
}

void measure_threshold(const Site& site, const Campaign& campaign, Journal& journal,
                       CampaignResult& result) {
  Site limited = site;
  if (!campaign.plan.collectives.empty())
    limited.deadline = site.now() + threshold_share_of_time * site.seconds_left();
  const double start = site.now();
  try {
    if (sweep_each_job(limited, campaign, journal, result.launches) &&
        site.machine.stack.ucx_outranked_by.empty())
      race(limited, shortlisted(journal.dataset(), campaign.tuning), campaign.plan, journal,
           result.launches);
  } catch (const OutOfTime&) {
    result.complete = false;
  }
  if (result.launches > 0)
    log_info("the threshold stage took " + format_seconds(site.now() - start));
}

// Rows under different thresholds cannot be compared, so a dataset keeps to one.
void require_same_threshold(const Dataset& dataset, const std::string& label,
                            const fs::path& folder) {
  for (const auto& row : dataset.measurements) {
    if (row.threshold.empty() || row.threshold == label) continue;
    throw InputError(
        "{} was measured under the threshold {}, and these options give {}; choose a new folder",
        folder.string(), row.threshold, label);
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

CampaignResult run_live(const Site& site, const Model& model, const Campaign& campaign,
                        const fs::path& folder) {
  const Layout& layout = campaign.tuning.layout;
  const auto sweeps = plan_sweeps(site.machine, layout, campaign.plan, campaign.tuning.focus);
  if (sweeps.empty() && !campaign.plan.collectives.empty() && campaign.tuning.focus.empty()) {
    throw InputError(
        "there is nothing to measure: no size and rank count fits the layout, the sizes and the "
        "memory bound");
  }
  Journal journal(folder, site.machine);
  const int rows_before = row_count(journal.dataset());
  CampaignResult result;
  // More threshold rows could move the threshold from under the collectives that are measured.
  if (campaign.plan.threshold && journal.dataset().measurements.empty())
    measure_threshold(site, campaign, journal, result);

  TuningOptions measured_only = campaign.tuning;
  measured_only.rules.trust = Trust::measured;
  Thresholds thresholds = decide_thresholds(model, journal.dataset(), measured_only).in_force();
  // A withdrawn threshold stays in force only to continue rows that were measured under it.
  const auto& rows = journal.dataset().measurements;
  if (withdrawal_of(journal.dataset().withdrawals, Setting::threshold) != nullptr &&
      (rows.empty() || rows.back().threshold != thresholds.label()))
    thresholds = {};
  require_same_threshold(journal.dataset(), thresholds.label(), folder);
  LiveOptions live{layout.nodes, campaign.plan.pace, thresholds.variables(), thresholds.label(),
                   campaign.allow_tcp_fallback};
  if (!campaign.exhaustive) live.pace.drop_percent = 200;
  LiveMeasurer measurer(site, live, journal);
  Posterior posterior(model, site.machine, journal.dataset().measurements);
  if (!sweeps.empty())
    log_info(fmt::format("measuring {} sweeps with the threshold at {}", sweeps.size(),
                         thresholds.label()));
  SearchOptions options = search_options(campaign, site.deadline - closing_seconds, journal);
  options.now = [&site] { return site.now(); };
  try {
    result.complete = search(posterior, measurer, sweeps, options) && result.complete;
  } catch (const OutOfTime&) {
    result.complete = false;
  }
  require_candidates(journal, measurer, folder);
  return {journal.dataset(), row_count(journal.dataset()) - rows_before,
          result.launches + measurer.launches(), result.complete, journal.failures()};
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
