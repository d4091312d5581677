#include "workflow/catching_up.hpp"

#include <cmath>

#include "bundle/drift.hpp"
#include "support/log.hpp"
#include "verify/checks.hpp"
#include "workflow/budget.hpp"
#include "workflow/search_stage.hpp"
#include "workflow/settings_stage.hpp"
#include "workflow/threshold_stage.hpp"

namespace hatmpi {
namespace {

// The levels that would be verified, by what the dataset gives so far.
std::vector<Tuning> levels_to_verify(const LiveRun& run) {
  std::vector<Tuning> levels;
  for (const Level level : {Level::safe, Level::fast}) {
    Tuning tuning = decide(run.model, run.dataset(), run.campaign.tuning.at(level));
    if (!plan_verification(tuning, tuning.layout, run.campaign.plan).trials.empty() &&
        (levels.empty() || !level_differences(levels[0], tuning).empty()))
      levels.push_back(std::move(tuning));
  }
  return levels;
}

// Without any change so far, it is what verifying one that is still to be found would take.
double seconds_to_keep(const LiveRun& run) {
  const auto pairs = run.campaign.verified_in_pairs;
  if (!pairs || std::isinf(run.site.deadline)) return 0;
  const double start = run.site.seconds_per_launch();
  double seconds = 0;
  for (const auto& tuning : levels_to_verify(run)) {
    double checks = 0;
    for (const auto& trial : plan_verification(tuning, tuning.layout, run.campaign.plan).trials)
      checks += trial.seconds;
    seconds += seconds_to_verify(start + checks, *pairs, run.site.seconds_left());
  }
  return std::max(seconds, seconds_to_verify(start, *pairs, run.site.seconds_left()));
}

void resume_stages(LiveRun& run, const Site& site, bool keeps_time) {
  const auto in_spare_time = [&] {
    Site spare = site;
    if (keeps_time) spare.deadline -= seconds_to_keep(run);
    return spare;
  };
  if (!run.has_finished_search && run.campaign.is_verified()) {
    const Site spare = in_spare_time();
    if (spare.seconds_left() > 2 * site.seconds_per_launch()) run_search(run, spare);
  }
  if (run.threshold_waits && run.campaign.is_verified() && keeps_time)
    measure_threshold(run, in_spare_time());
  // With fewer rounds, every value would seem to have had too few.
  if (run.settings->has_waiting() && run.campaign.plan.threshold_rounds >= policy::rounds_to_win)
    run_late_settings(run, in_spare_time());
}

}  // namespace

void plan_catching_up(DryRun& run, double seconds) {
  const auto pairs = run.planned.campaign.verified_in_pairs;
  plan_late_settings(
      run,
      seconds - (pairs ? 2 * seconds_to_verify(run.seconds_per_launch(), *pairs, seconds) : 0));
}

void catch_up(LiveRun& run, const Site& site) { resume_stages(run, site, true); }

bool finds_more_in_time_left(LiveRun& run, const Site& site) {
  const std::string verified = run.late_winners;
  try {
    resume_stages(run, site, false);
  } catch (const RunError& error) {
    // The command's work is done by now.
    log_warning(error.what());
  }
  return run.late_winners != verified;
}

}  // namespace hatmpi
