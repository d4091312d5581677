#include "workflow/tune.hpp"

#include "bundle/bundle.hpp"
#include "dataset/verdicts_file.hpp"
#include "decide/larger_jobs.hpp"
#include "decide/levels.hpp"
#include "machine/differences.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"
#include "workflow/catching_up.hpp"
#include "workload/profile_file.hpp"

namespace hatmpi {
namespace {

// Whether the result of a run that was cut short is worth more than what is in its place.
bool is_worth_writing(const Manifest& partial) {
  if (!changes_anything(partial)) return false;
  if (!is_bundle(partial.home)) return true;
  const Manifest present = load_manifest(partial.home);
  const bool is_sound =
      changes_anything(present) && faults_of(present).empty() &&
      present.status() != Status::failed &&
      describe_stale(differences(present.tuning.machine, partial.tuning.machine)).empty();
  return !is_sound ||
         (partial.status() == Status::verified && present.status() != Status::verified);
}

Tuning earlier_for(const Tuning& tuning, const TuneOptions& options) {
  return options.earlier.value().for_layout(tuning.layout.densest()).at(tuning.level());
}

// Verifies one level after the other, the default first. What fails in one leaves both.
class LevelVerifier {
 public:
  LevelVerifier(const Site& site, const TuneOptions& options, TuneResult& result)
      : site_(site),
        options_(options),
        verifying_{result.manifest.tuning.layout,
                   options.campaign.plan,
                   options.pairs,
                   options.campaign.allow_tcp_fallback,
                   nullptr,
                   options.replays},
        result_(result) {}

  // False when a level was not in force, or no job ran under it.
  bool run() {
    Tuning& first = result_.manifest.tuning;
    Tuning& second = result_.manifest.other.value();
    const bool were_alike = !result_.manifest.has_different_levels();
    const WithdrawalResult of_first = verify(first, second);
    result_.verdict = of_first.verdict;
    result_.complete = result_.complete && !of_first.ran_out_of_time;
    if (!result_.verdict.passes()) return false;
    if (were_alike || !result_.manifest.has_different_levels()) {
      second = cut_down_to(second.level(), first);
      if (has_kept(first.level())) kept_.insert(second.level());
      return true;
    }
    log_step(fmt::format("verifying the {} level", name_of(second.level())));
    const Tuning as_verified = first;
    const WithdrawalResult of_second = verify(second, first);
    result_.complete = result_.complete && !of_second.ran_out_of_time;
    if (!of_second.verdict.passes()) {
      result_.verdict = of_second.verdict;
      return false;
    }
    result_.other_verdict = of_second.verdict;
    if (!level_differences(as_verified, first).empty()) {
      first.status = std::min(first.status, Status::inconclusive);
      first.unsettled.push_back(fmt::format(
          "A change that had passed was withdrawn after it failed at the {} level; 'hatmpi verify' "
          "would time the rest again.",
          name_of(second.level())));
    }
    // Whatever the safe level holds, the fast one may hold too.
    if (second.level() == Level::fast && !second.changes_anything() && first.changes_anything())
      second = cut_down_to(Level::fast, first);
    return true;
  }

  // Whether that level has the earlier bundle's settings.
  bool has_kept(Level level) const { return kept_.contains(level); }

 private:
  WithdrawalResult verify(Tuning& tuning, Tuning& other) {
    Manifest level{tuning, result_.manifest.home};
    WithdrawalResult rounds =
        verify_and_withdraw(site_, level, verifying_, [&](const Withdrawal& withdrawal) {
          record_withdrawals(options_.dataset, {withdrawal});
          result_.measured.dataset.withdrawals.push_back(withdrawal);
          withdraw(other, withdrawal);
        });
    const Campaign& campaign = options_.campaign;
    const int nodes = campaign.tuning.layout.nodes;
    if (options_.earlier && rounds.verdict.passes() &&
        options_.earlier->tuning.layout.nodes == campaign.larger_nodes.value_or(nodes)) {
      const Tuning earlier = cut_to_nodes(earlier_for(tuning, options_), nodes);
      if (const auto verdict = keep_if_as_good(site_, earlier, level, verifying_)) {
        rounds.verdict = *verdict;
        kept_.insert(tuning.level());
      }
    }
    tuning = level.tuning;
    return rounds;
  }

  const Site& site_;
  const TuneOptions& options_;
  VerifyOptions verifying_;
  TuneResult& result_;
  std::set<Level> kept_;
};

// One node has no peers.
bool has_health_check(const TuneOptions& options) {
  return options.checks_health && options.campaign.tuning.layout.nodes > 1;
}

void look_for_slow_nodes(LiveRun& run, const Site& site, const TuneOptions& options,
                         TuneResult& result) {
  if (!has_health_check(options)) return;
  const Layout& layout = run.campaign.tuning.layout;
  try {
    result.health = check_health(
        site, {layout.nodes, layout.densest(), false, run.campaign.allow_tcp_fallback});
  } catch (const OutOfTime&) {
    return log_warning("the time ran out during the health check");
  }
  log_warnings(result.health->untested);
  run.health = result.health->figures();
  run.is_stopped = result.health->has_finding() && !options.force;
}

// Leaves it in the result. False when it was not in force, or no job ran under it.
bool decide_and_verify(const LiveRun& run, const Site& site, const TuneOptions& options,
                       TuningOptions tuning, TuneResult& result) {
  Manifest& manifest = result.manifest =
      manifest_for(run.model, result.measured.dataset, tuning, options.bundle);
  manifest.datasets = {absolute_path(options.dataset).string()};
  if (manifest.tuning.layout.ranks() < 2) return true;
  LevelVerifier verifier(site, options, result);
  if (!verifier.run()) return false;
  if (!run.campaign.larger_nodes) return true;

  tuning.layout.nodes = *run.campaign.larger_nodes;
  const Manifest larger = manifest_for(run.model, result.measured.dataset, tuning, options.bundle);
  for (Tuning* level : {&manifest.tuning, &manifest.other.value()}) {
    Tuning source = larger.at(level->level());
    // What held on the measured nodes keeps the rules that were predicted from it.
    if (verifier.has_kept(level->level())) {
      const Tuning earlier = earlier_for(*level, options);
      source.collectives = earlier.collectives;
      source.forced = earlier.forced;
    }
    extend_to_larger_jobs(*level, source);
  }
  return true;
}

void verify_and_write(LiveRun& run, const Site& site, const TuneOptions& options,
                      TuneResult& result) {
  result.measured = run.result();
  result.outcome = TuneOutcome::slower_than_baseline;
  if (options.baseline) {
    result.against_baseline = compare_runs(*options.baseline, result.measured.dataset);
    if (result.against_baseline->is_slower()) return;
  }

  result.outcome = TuneOutcome::failed;
  result.complete = result.measured.complete;
  const TuningOptions& tuning = run.campaign.tuning;
  const std::vector<TuningOptions> layouts = options_by_layout(tuning);
  std::vector<Manifest> parts(layouts.size());
  // The densest comes last, so that it gets the time that the others leave, and its verdict stays.
  for (size_t i = layouts.size(); i-- > 0;) {
    if (layouts[i].rules_for)
      log_step(fmt::format("verifying the layout with {} ranks per node", *layouts[i].rules_for));
    Site within_its_share = site;
    if (i > 0)
      within_its_share.deadline = site.now() + site.seconds_left() / static_cast<double>(i + 1);
    result.other_verdict.reset();
    if (!decide_and_verify(run, i > 0 ? within_its_share : site, options, layouts[i], result))
      return;
    parts[i] = result.manifest;
  }
  // What broke a legal call in one layout may do so in those that were verified before it.
  for (const auto& withdrawal : result.measured.dataset.withdrawals) {
    for (size_t i = 1; i < parts.size() && !withdrawal.speedup; ++i)
      for_each_tuning(parts[i], [&](Tuning& level) { withdraw(level, withdrawal); });
  }
  Manifest& manifest = result.manifest =
      with_all_layouts(run.model, result.measured.dataset, tuning, parts, tuning.layout.nodes);
  const bool writes = result.complete || is_worth_writing(manifest);
  result.outcome = writes ? TuneOutcome::written : TuneOutcome::out_of_time;
  if (writes) write_bundle(manifest, manifest.home);
}

void race_and_write(LiveRun& run, const TuneOptions& options, TuneResult& result) {
  result.measured = run.result();
  replace_file(options.dataset / "profile.yaml",
               to_yaml(profile_document(options.program->profile)));
  result.program = judge_by_program(run, *options.program, options.bundle, result.manifest);
  result.manifest.datasets = {absolute_path(options.dataset).string()};
  result.complete = result.program->had_time;
  const bool writes = result.complete || is_worth_writing(result.manifest);
  result.outcome = writes ? TuneOutcome::written : TuneOutcome::out_of_time;
  if (writes) write_bundle(result.manifest, result.manifest.home);
}

CampaignStages tuning_stages(const TuneOptions& options, TuneResult& result) {
  CampaignStages stages{
      {"the health check", 1,
       [&](DryRun& run, double) { run.estimate.launches += has_health_check(options) ? 1 : 0; },
       [&](LiveRun& run, const Site& site) { look_for_slow_nodes(run, site, options, result); }}};
  append(stages, measuring_stages(options.campaign));
  if (options.program) {
    // The program's runs have better use for spare time than catching up has.
    stages.back() = {"the program's runs", std::nullopt, [](DryRun&, double) {},
                     [&](LiveRun& run, const Site&) { race_and_write(run, options, result); },
                     true};
    return stages;
  }
  // What it takes depends on what is found, so a dry run only keeps its time free.
  stages.push_back(
      {"verification", std::nullopt, [](DryRun&, double) {},
       [&](LiveRun& run, const Site& site) { verify_and_write(run, site, options, result); },
       true});
  stages.push_back({"using spare time", std::nullopt, [](DryRun&, double) {},
                    [&](LiveRun& run, const Site& site) {
                      if (result.outcome != TuneOutcome::written &&
                          result.outcome != TuneOutcome::out_of_time)
                        return;
                      if (finds_more_in_time_left(run, site)) result.complete = false;
                      result.measured.untried_settings = run.result().untried_settings;
                    }});
  return stages;
}

}  // namespace

TuneResult tune(const Site& site, const Model& model, const TuneOptions& options) {
  Campaign campaign = options.campaign;
  campaign.verified_in_pairs = options.pairs;
  if (options.program) {
    // The worker only shortlists, so nothing that it finds may be in force while it measures.
    campaign.plan.settings = false;
    campaign.plan.threshold_rounds = 0;
  }
  require_something_to_measure(site.machine, campaign);
  TuneResult result{TuneOutcome::unhealthy};
  LiveRun run{site, model, campaign, options.dataset};
  run_stages(tuning_stages(options, result), run);
  return result;
}

CostEstimate plan_tuning(const Model& model, PlannedCampaign planned, int pairs, bool checks_health,
                         double seconds) {
  planned.campaign.verified_in_pairs = pairs;
  const TuneOptions options{.campaign = planned.campaign, .checks_health = checks_health};
  TuneResult unused;
  return plan_stages(tuning_stages(options, unused), model, planned, seconds);
}

}  // namespace hatmpi
