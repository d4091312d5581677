#include "workflow/program_stage.hpp"

#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "support/progress.hpp"
#include "verify/bundle_arms.hpp"
#include "verify/candidate_screening.hpp"
#include "verify/trial_bundle.hpp"
#include "verify/verdict.hpp"
#include "workflow/budget.hpp"
#include "workload/recording.hpp"

namespace hatmpi {
namespace {

std::optional<Profile> profile_under(ProgramRunner& runner, const Arm& arm,
                                     const fs::path& scratch) {
  return record_application(runner.command_under(arm), scratch,
                            [&](const Command& traced) {
                              runner.cost_of(traced, arm);
                              return 0;
                            })
      .profile;
}

Met does_without_buffering(ProgramRunner& runner, const fs::path& scratch) {
  log_step("running the program without buffered sends");
  const Arm unbuffered{
      "unbuffered", false, {{"UCX_RNDV_THRESH", std::to_string(policy::default_min_threshold)}}};
  try {
    const auto profile = profile_under(runner, unbuffered, scratch);
    return profile ? profile->assumptions.at(Assumption::no_buffering) : Met::unknown;
  } catch (const JobFailure& failure) {
    return failure.hung ? Met::no : Met::unknown;
  }
}

// Each change is shown with what the program gained from them all.
void state_gain(double speedup, Tuning& tuning) {
  if (tuning.thresholds.live) tuning.thresholds.speedup = speedup;
  LaunchSettings settings = tuning.settings();
  for (auto& setting : settings) setting.speedup = speedup;
  tuning.set_settings(settings);
  for (auto& entry : tuning.collectives) {
    for (auto& block : entry.second) {
      for (auto& decision : block.sizes)
        decision.speedup = decision.choice.is_default() ? 1 : speedup;
    }
  }
}

Tuning without_changes(Tuning tuning) {
  for (const auto& change : changes_and_their_aids(tuning))
    withdraw(tuning, change, Reason::only_in_fast);
  tuning.collectives.clear();
  tuning.status = Status::unverified;
  tuning.verified.clear();
  return tuning;
}

bool holds_a_barred_one(const Candidate& candidate, const std::vector<Candidate>& all) {
  const std::vector<Change> changes = changes_in(candidate.tuning);
  return std::any_of(all.begin(), all.end(), [&](const Candidate& other) {
    const std::vector<Change> its = changes_in(other.tuning);
    return other.barred && std::all_of(its.begin(), its.end(), [&](const Change& change) {
             const auto found = std::find(changes.begin(), changes.end(), change);
             return found != changes.end() && found->variables == change.variables;
           });
  });
}

// The manifest holds what the worker alone would have chosen.
void put_into(Manifest& manifest, const ProgramOutcome& outcome, const Tuning* winner,
              const Strings& notes) {
  Tuning tuning = winner != nullptr ? *winner : without_changes(manifest.tuning);
  tuning.name = manifest.tuning.name;
  tuning.notes = notes;
  if (!tuning.thresholds.live) {
    const ThresholdDecision& workers = manifest.tuning.thresholds;
    const bool was_raced =
        std::any_of(outcome.raced.begin(), outcome.raced.end(),
                    [](const Candidate& one) { return one.family == Family::threshold; });
    tuning.thresholds = {.reason = was_raced || workers.values.any()
                                       ? "no other value won on the program"
                                       : workers.reason,
                         .defaults = workers.defaults};
  }
  if (winner != nullptr) {
    tuning.status = Status::verified;
    tuning.verified = {figure_of(overall_subject, outcome.verdict->runs)};
    state_gain(tuning.verified[0].speedup, tuning);
  }
  manifest.tuning = tuning;
  // A part of the winner has not won by itself.
  manifest.other = cut_down_to(other_than(tuning.level()), tuning);
  if (manifest.other->status != tuning.status) manifest.other = without_changes(*manifest.other);
}

}  // namespace

Profile profile_program(const Site& site, ProgramRunner& runner, const fs::path& scratch) {
  log_step("profiling the program");
  auto profile = profile_under(runner, {default_label, true}, scratch);
  if (!profile) {
    throw RunError(
        "nothing was recorded; the program must link Open MPI dynamically and call MPI_Finalize, "
        "and rank 0 must see {}",
        scratch.string());
  }
  if (profile->world.ranks < 2)
    throw InputError("the program ran on one rank, so there is nothing to tune");
  if (profile->world.nodes > site.launcher.allocation.nodes) {
    throw InputError("the program ran on {} nodes, and hatmpi has {}; give it the same --hostfile",
                     profile->world.nodes, site.launcher.allocation.nodes);
  }
  profile->command = runner.program().words;
  Met& unbuffered = profile->assumptions.at(Assumption::no_buffering);
  if (unbuffered == Met::unknown && profile->pml == "ucx")
    unbuffered = does_without_buffering(runner, scratch);
  return *profile;
}

bool ProgramOutcome::wins() const {
  return verdict && verdict->judgement().gains &&
         verdict->runs.speedup() > policy::least_shown_speedup;
}

ProgramOutcome judge_by_program(const LiveRun& run, const ProgramTuning& program,
                                const BundleOptions& bundle, Manifest& manifest) {
  const Site& site = run.site;
  const TuningOptions& options = run.campaign.tuning;
  ProgramRunner& runner = program.runner;
  manifest = manifest_for(run.model, run.dataset(), options, bundle);
  manifest.program = program.profile.command;
  const VerifyOptions verifying{options.layout, run.campaign.plan, program.pairs,
                                run.campaign.allow_tcp_fallback};

  Profile profile = program.profile;
  // The program's own runs will show this one, which a replay cannot.
  if (!program.is_replay) profile.assumptions[Assumption::no_workaround] = Met::yes;
  std::vector<Candidate> candidates =
      candidates_for_program(run.model, run.dataset(), profile, options);
  Site for_worker = site;
  for_worker.deadline = site.now() + screening_share_of_time * site.seconds_left();
  estimate_with_worker(for_worker, candidates, manifest.home, verifying);

  const Arm by_default{default_label, true};
  const auto run_program = [&](const Tuning* tuning) {
    if (tuning == nullptr) return runner.cost_under(by_default);
    const TrialBundle trial(*tuning, manifest.home, "trial");
    return runner.cost_under(arm_with(trial.manifest, options.layout.ranks()));
  };
  const int runs = program.runs - runner.runs() - 2 * program.pairs;
  const double for_verdict =
      std::min(2 * program.pairs * runner.baseline_seconds() + 3 * site.seconds_per_launch(),
               site.seconds_left() / 2);
  ProgramRace race = race_on_program(site, shortlist(candidates, shortlist_length_for(runs)),
                                     run_program, runs, for_verdict);

  ProgramOutcome outcome{.had_time = race.had_time};
  const Candidate* leader = nullptr;
  for (const size_t index : race.leaders) {
    Candidate& candidate = race.candidates[index];
    const int pairs = std::min(program.uses_all_runs ? program.runs : program.pairs,
                               (program.runs - runner.runs()) / 2);
    if (pairs < 2) break;
    if (holds_a_barred_one(candidate, race.candidates)) continue;
    try {
      candidate.barred = fault_with_worker(site, candidate.tuning, manifest.home, verifying);
      if (candidate.barred) continue;
      log_step("timing afresh: " + candidate.label);
      const TrialBundle trial(candidate.tuning, manifest.home, "trial");
      outcome.verdict = verify_program(site, trial.manifest, options.layout, runner, pairs);
      leader = &candidate;
      outcome.leader = candidate.label;
      break;
    } catch (const ProgramBroken& failure) {
      candidate.barred = failure.what();
    } catch (const OutOfTime&) {
      outcome.had_time = false;
      break;
    }
  }
  outcome.raced = race.candidates;
  for (const auto& candidate : candidates) {
    if (candidate.barred) outcome.raced.push_back(candidate);
  }
  outcome.runs = runner.runs();
  put_into(manifest, outcome, outcome.wins() ? &leader->tuning : nullptr, options.notes);
  return outcome;
}

}  // namespace hatmpi
