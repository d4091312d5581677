// verify and tune as a whole, on the rehearsal cluster, where the truth is known.
#include "bundle/bundle.hpp"
#include "bundle/install.hpp"
#include "dataset/dataset_file.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "verify/bundle_arms.hpp"
#include "workflow/tune.hpp"
#include "workflow/verify.hpp"

namespace hatmpi {
namespace {

// Neither is the default at these sizes and rank counts.
const Change small_rule{ChangeKind::rule,
                        Collective::alltoall,
                        Choice::tuned(Collective::alltoall, "pairwise"),
                        64,
                        64,
                        16,
                        64};
const Change large_rule{ChangeKind::rule,
                        Collective::allreduce,
                        Choice::tuned(Collective::allreduce, "basic_linear"),
                        64,
                        64,
                        1024,
                        64 * KiB};
const Change reduce_rule{ChangeKind::rule,
                         Collective::reduce,
                         Choice::tuned(Collective::reduce, "linear"),
                         64,
                         64,
                         1024,
                         4096};

struct Rehearsal {
  explicit Rehearsal(const std::vector<Change>& rules = {small_rule, large_rule}) {
    set_verbosity(Verbosity::errors);
    manifest.tuning = {"rehearsal", rehearsal_machine(), options.layout, {.level = Level::fast}};
    manifest.home = scratch.path() / "bundle";
    for (const auto& rule : rules) {
      manifest.tuning.collectives[rule.collective] = {
          {64, 64, {{0}, {rule.from_bytes, rule.choice, Origin::measured, 1.5}, {rule.to_bytes}}}};
    }
    gains(1.5, 1.5);
  }

  void gains(double alltoall, double others) {
    scenario.truth =
        planted_truth(textbook_time, rehearsal_machine(), [=](const Cell& cell, const Choice&) {
          return cell.collective == Collective::alltoall ? alltoall : others;
        });
  }
  void set_threshold() {
    manifest.tuning.thresholds = {{64 * KiB, 64 * KiB}, true, Origin::measured, 1.5};
    manifest.tuning.thresholds.defaults[{Path::inter, Send::nonblocking}] = 8 * KiB;
  }

  Site site() const { return rehearsal_site(manifest.tuning.machine, scenario, 1, budget); }
  Verdict verify() {
    write_bundle(manifest, manifest.home);
    return verify_bundle(site(), manifest, options);
  }
  WithdrawalResult run_rounds() {
    return verify_and_withdraw(site(), manifest, options,
                               [&](const Withdrawal& row) { withdrawn.push_back(row.change); });
  }
  TuneResult run_tune() {
    TuneOptions tuning;
    tuning.campaign = {options.plan, {options.layout, {.level = Level::fast}}};
    tuning.bundle.out = manifest.home;
    tuning.dataset = scratch.path() / "dataset";
    return tune(site(), Model(), tuning);
  }
  Strings scratch_folders() const {
    Strings names;
    for (const auto& entry : fs::directory_iterator(scratch.path()))
      names.push_back(entry.path().filename());
    return names;
  }
  std::vector<Change> changes() const { return changes_in(manifest.tuning); }

  TemporaryFolder scratch;
  Manifest manifest;
  VerifyOptions options{{2, {32}}};
  Scenario scenario;
  double budget = no_deadline;
  std::vector<Change> withdrawn;
};

bool mentions(const Strings& sentences, const std::string& words) {
  return has_text(join(sentences, "\n"), words);
}

}  // namespace

TEST_CASE("a true gain is verified, no gain is inconclusive, and a loss fails") {
  Rehearsal stage;
  CHECK(stage.verify().status() == Status::verified);
  stage.gains(0.7, 3);
  CHECK(stage.verify().has_loss());
  stage.gains(1, 1);
  stage.scenario.noise = no_noise;
  CHECK(stage.verify().status() == Status::inconclusive);
}

TEST_CASE("a rule that reaches beyond twice the largest size is not verified") {
  Rehearsal stage;
  stage.options.plan.max_bytes = 4096;
  CHECK(mentions(stage.verify().unsettled(), "--max-bytes 32768"));
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.changes().at(0).to_bytes == 8192);
  CHECK(stage.withdrawn.empty());
}

TEST_CASE("jobs without the bundle do not get the algorithm that the site has copied from it") {
  Tuning tuning = Rehearsal().manifest.tuning;
  tuning.forced = {Collective::alltoall};
  Machine now = tuning.machine;
  now.stack.forced = {"alltoall"};
  const std::string forcing = "OMPI_MCA_coll_tuned_alltoall_algorithm";
  CHECK(variable(arm_without(tuning, now).variables, forcing) == "0");
  tuning.machine = now;
  CHECK_FALSE(arm_without(tuning, now).variables.contains(forcing));
}

TEST_CASE("a bundle is not verified on fewer nodes, on other nodes, or over TCP") {
  Rehearsal stage;
  stage.manifest.tuning.layout.nodes = 3;
  CHECK(mentions(stage.verify().unsettled(), "is for 3 nodes"));
  stage.manifest.tuning.layout.nodes = 2;
  Site other = stage.site();
  other.machine.fabric.rate_gbps = 200;
  CHECK(mentions(verify_bundle(other, stage.manifest, stage.options).unsettled(), "rate_gbps"));
  stage.scenario.lanes = "tcp";
  for (const FabricKind kind : {FabricKind::infiniband, FabricKind::roce}) {
    stage.manifest.tuning.machine.fabric.kind = kind;
    CHECK_THROWS_AS(stage.verify(), RunError);
  }
  stage.options.allow_tcp_fallback = true;
  CHECK(mentions(stage.verify().unsettled(), "over TCP"));
}

TEST_CASE("rules that Open MPI does not read are a fault") {
  Rehearsal stage;
  stage.scenario.reads_rules = false;
  CHECK(mentions(stage.run_rounds().verdict.faults, "not in force"));
}

TEST_CASE("a rule that breaks a call is withdrawn, unless the default breaks it too") {
  for (const CallOutcome outcome : {CallOutcome::wrong, CallOutcome::crashes, CallOutcome::hangs}) {
    Rehearsal stage;
    stage.scenario.legal_call = [=](const Cell& cell, const Choice& choice, int call) {
      const bool fails = call == 3 || (call == 7 && cell.collective == small_rule.collective &&
                                       choice == small_rule.choice);
      return fails ? outcome : CallOutcome::right;
    };
    CHECK(has_text(stage.verify().text(), "alltoall (number 7)"));
    CHECK(stage.run_rounds().verdict.status() == Status::verified);
    CHECK(stage.changes() == std::vector{large_rule});
    CHECK(stage.withdrawn == std::vector{small_rule});
  }
}

TEST_CASE("a node that goes down during a legal call costs no rule") {
  Rehearsal stage;
  int calls = 0;
  stage.scenario.legal_call = [&](const Cell&, const Choice&, int) {
    return ++calls == 5 ? CallOutcome::crashes : CallOutcome::right;
  };
  CHECK(stage.verify().status() == Status::verified);
}

TEST_CASE("a rule that loses goes, and the rest is verified") {
  Rehearsal stage;
  stage.gains(0.7, 1.5);
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.changes() == std::vector{large_rule});
  CHECK(stage.withdrawn == std::vector{small_rule});
}

TEST_CASE("a rule that loses only with late ranks, or in the columns of a grid, goes") {
  for (const std::string loser : {"staggered_alltoall_in_columns", "staggered_allreduce"}) {
    Rehearsal rehearsal;
    RankBlock& block = rehearsal.manifest.tuning.collectives[Collective::alltoall][0];
    block.min_ranks = block.max_ranks = 16;
    rehearsal.scenario.settings_speedup = [=](const Environment& settings, const std::string& call,
                                              Bytes) {
      return call == loser && settings.contains("OMPI_MCA_coll_tuned_use_dynamic_rules") ? 0.4 : 1;
    };
    CHECK_FALSE(rehearsal.verify().passes());
    INFO(rehearsal.run_rounds().verdict.text());
    REQUIRE(rehearsal.changes().size() == 1);
    CHECK(rehearsal.changes()[0].collective != collective_in(loser));
  }
}

TEST_CASE(
    "a component that slows the making of communicators stays only for a program's large gain") {
  for (const auto& entry : {std::pair{1.2, true}, {2.0, true}, {2.0, false}}) {
    const double speedup = entry.first;
    const bool has_profile = entry.second;
    Rehearsal rehearsal({small_rule});
    if (has_profile) rehearsal.manifest.tuning.calls = {{"solver", "barrier", 64, 32, 0, 0.6, 1e6}};
    rehearsal.manifest.tuning.set_settings({{"xhc=40",
                                             Stage::collectives,
                                             {{"OMPI_MCA_coll_xhc_priority", "40"}},
                                             {{Traffic::barrier}}}});
    rehearsal.scenario.settings_speedup = [=](const Environment& settings, const std::string& call,
                                              Bytes) {
      if (!settings.contains("OMPI_MCA_coll_xhc_priority")) return 1.0;
      return call == "new_communicator" ? 1.0 / 6 : has_text(call, "barrier") ? speedup : 1;
    };
    const Verdict verdict = rehearsal.verify();
    CHECK((verdict.passes() && mentions(verdict.timings.costs, "making a communicator takes")));
    rehearsal.run_rounds();
    CHECK(rehearsal.changes().size() == (has_profile && speedup > 1.5 ? 2 : 1));
    CHECK(mentions(rehearsal.manifest.tuning.notes, "making a communicator takes"));
  }
}

TEST_CASE("with a profile, the gain is stated in the program's time") {
  const auto verdict_at = [](double share, double calls_per_second) {
    Rehearsal rehearsal;
    rehearsal.manifest.tuning.calls = {
        {"solver", "allreduce", 64, 32, 4096, share, calls_per_second}};
    Verdict verdict = rehearsal.verify();
    CHECK(load_manifest(rehearsal.manifest.home).tuning.calls.at(0).share == share);
    return verdict;
  };
  const Verdict busy = verdict_at(0.6, 1e6);
  CHECK((busy.status() == Status::verified &&
         std::abs(busy.timings.overall->speedup() - 1.25) < 0.06));
  CHECK(verdict_at(0.005, 1e6).status() == Status::inconclusive);
  // So few calls cannot take that long, so the time is spent on waiting.
  CHECK(verdict_at(0.6, 1).status() == Status::inconclusive);
}

TEST_CASE("what gains for one profile goes if it loses for another") {
  Rehearsal rehearsal;
  rehearsal.set_threshold();
  rehearsal.manifest.tuning.calls = {{"solver", "allreduce", 64, 32, 4096, 0.6, 1e6},
                                     {"sorter", "alltoallv", 64, 32, 20000, 0.5, 1e6}};
  rehearsal.scenario.settings_speedup = [](const Environment& settings, const std::string& call,
                                           Bytes) {
    return call == "alltoallv" && settings.contains("UCX_RNDV_THRESH") ? 0.7 : 1;
  };
  CHECK_FALSE(rehearsal.verify().passes());
  CHECK(rehearsal.run_rounds().verdict.status() == Status::verified);
  CHECK((rehearsal.changes().size() == 2 && !rehearsal.manifest.tuning.thresholds.live));
}

TEST_CASE("a loss where the default stays is traced to the rule that leaks into it") {
  Rehearsal stage({small_rule, reduce_rule});
  stage.set_threshold();
  stage.scenario.leaked_speedup = [](const RuleSet& rules, const Cell& cell) {
    return cell.collective == Collective::reduce_scatter && rules.contains(Collective::reduce) ? 0.5
                                                                                               : 1;
  };
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.withdrawn == std::vector{reduce_rule});
}

TEST_CASE("a loss where the default stays is traced to a setting of UCX, and costs nothing else") {
  Rehearsal stage({large_rule});
  stage.set_threshold();
  stage.manifest.tuning.set_settings({{"ucx_rndv_scheme=am",
                                       Stage::protocol,
                                       {{"UCX_RNDV_SCHEME", "am"}},
                                       {{Traffic::send_inter}}}});
  stage.scenario.settings_speedup = [](const Environment& settings, const std::string& call,
                                       Bytes) {
    return !settings.contains("UCX_RNDV_SCHEME") ? 1
           : call == "alltoall"                  ? 0.7
           : call == "send_inter"                ? 1.5
                                                 : 1;
  };
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.withdrawn ==
        std::vector{Change{.kind = ChangeKind::launch, .label = "ucx_rndv_scheme=am"}});
  CHECK(stage.changes() == std::vector{Change{ChangeKind::threshold}, large_rule});
}

TEST_CASE("a loss where the default stays costs no rule if it does not recur") {
  Rehearsal stage({large_rule});
  stage.scenario.noise = no_noise;
  stage.scenario.leaked_speedup = [&](const RuleSet& rules, const Cell& cell) {
    const bool is_inquiry = has_text(join(stage.scratch_folders(), " "), "variant");
    return cell.collective == Collective::alltoall && !rules.empty() && !is_inquiry ? 0.92 : 1;
  };
  CHECK(stage.verify().has_loss());
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK((stage.withdrawn.empty() && stage.changes() == std::vector{large_rule}));
}

TEST_CASE("a loss that no single change explains takes the suspects out, but not for good") {
  Rehearsal stage;
  stage.scenario.noise = no_noise;
  stage.scenario.leaked_speedup = [](const RuleSet& rules, const Cell& cell) {
    return cell.collective == Collective::barrier && !rules.empty() ? 0.7 : 1;
  };
  stage.run_rounds();
  CHECK((stage.withdrawn.empty() && stage.changes().empty()));
}

TEST_CASE("hcoll comes back when a withdrawn rule would leave its sizes slower without it") {
  const auto changes_left = [](double hcoll_speedup_in_range) {
    Rehearsal stage;
    stage.manifest.tuning.machine.stack.coll = {"hcoll", "tuned"};
    stage.manifest.tuning.hcoll = {{ChangeKind::hcoll}};
    // The whole job is timed in any case, so the rules are for a part of it.
    stage.options.layout.nodes = stage.manifest.tuning.layout.nodes = 4;
    stage.scenario.noise = no_noise;
    stage.gains(0.5, 1.5);
    stage.scenario.hcoll_speedup = [=](const Cell& cell) {
      const bool in_range = cell.collective == small_rule.collective && cell.shape.ranks == 64 &&
                            cell.bytes >= small_rule.from_bytes && cell.bytes < small_rule.to_bytes;
      return in_range ? hcoll_speedup_in_range : 1;
    };
    stage.run_rounds();
    return stage.changes();
  };
  CHECK(changes_left(1) == std::vector{Change{ChangeKind::hcoll}, large_rule});
  CHECK(changes_left(1.5).empty());
}

TEST_CASE("hcoll stays when calls that take no rules would be slower without it") {
  Rehearsal stage;
  stage.manifest.tuning.machine.stack.coll = {"hcoll", "tuned"};
  stage.manifest.tuning.hcoll = {{ChangeKind::hcoll}};
  stage.scenario.noise = no_noise;
  stage.scenario.hcoll_speedup_elsewhere = 1.5;
  stage.run_rounds();
  CHECK(stage.withdrawn == std::vector{Change{ChangeKind::hcoll}});
}

TEST_CASE("rules in a libmpi that hides its calls are kept, but not called verified") {
  Rehearsal stage;
  stage.scenario.can_trace = false;
  const Verdict verdict = stage.run_rounds().verdict;
  CHECK((verdict.passes() && stage.changes().size() == 2));
  CHECK(mentions(verdict.unsettled(), "does not show which algorithm runs"));
}

TEST_CASE("a run in which another component took every candidate's call fails, and says so") {
  Rehearsal stage;
  stage.manifest.tuning.machine.stack.coll = {"hcoll", "tuned"};
  stage.scenario.obeys_worker = false;
  stage.options.plan.max_bytes = 8;
  std::string message;
  try {
    stage.run_tune();
  } catch (const RunError& error) {
    message = error.what();
  }
  CHECK(has_text(message, "was discarded (hcoll served the call instead)"));
}

TEST_CASE("with little time, the most valuable change is verified and kept") {
  Rehearsal stage;
  const Truth usual = stage.scenario.truth;
  // Each rule takes about 10 s per launch.
  stage.scenario.truth = [&](const Cell& cell, const Choice& choice) {
    return 1e5 * 6 * usual(cell, choice) / textbook_time(cell, choice);
  };
  stage.scenario.noise = no_noise;
  stage.budget = 450;
  const Site site = stage.site();
  const WithdrawalResult rounds =
      verify_and_withdraw(site, stage.manifest, stage.options, [](const auto&) {});
  CHECK((rounds.ran_out_of_time && site.now() <= stage.budget));
  CHECK(rounds.verdict.status() == Status::verified);
  CHECK(stage.changes() == std::vector{large_rule});
  CHECK(stage.manifest.tuning.decision_for(Collective::alltoall, 64, 16).reason ==
        Reason::not_verified);
}

TEST_CASE("a slow call that keeps its default does not take the changes' time") {
  Rehearsal stage({large_rule});
  const Truth usual = stage.scenario.truth;
  stage.scenario.truth = [&](const Cell& cell, const Choice& choice) {
    return cell.collective == Collective::alltoall ? 5e6 : usual(cell, choice);
  };
  stage.scenario.noise = no_noise;
  stage.budget = 200;
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.changes() == std::vector{large_rule});
}

TEST_CASE("earlier settings stay only if they are as good") {
  const auto keeps = [](const std::vector<Change>& earlier, const std::vector<Change>& fresh) {
    Rehearsal stage(fresh);
    stage.run_rounds();
    const bool kept = keep_if_as_good(stage.site(), Rehearsal(earlier).manifest.tuning,
                                      stage.manifest, stage.options)
                          .has_value();
    CHECK(stage.changes() == (kept ? earlier : fresh));
    return kept;
  };
  CHECK(keeps({large_rule, small_rule}, {large_rule}));
  CHECK_FALSE(keeps({large_rule}, {large_rule, small_rule}));
  Change bruck = small_rule;
  bruck.choice = Choice::tuned(Collective::alltoall, "modified_bruck");
  CHECK_FALSE(keeps({large_rule, bruck}, {large_rule}));
}

TEST_CASE("a threshold that verification withdrew does not come back from the dataset") {
  Rehearsal stage(std::vector<Change>{});
  stage.options.plan.collectives.clear();
  stage.scenario.threshold_speedup = [&](Traffic) {
    // The threshold wins its race, and loses once there is a bundle to verify.
    return stage.scratch_folders().size() > 1 ? 0.08 : 1.5;
  };
  const TuneResult result = stage.run_tune();
  CHECK((result.outcome == TuneOutcome::written && !result.manifest.tuning.thresholds.live));
  Dataset dataset = load_dataset(stage.scratch.path() / "dataset");
  const ThresholdDecision again =
      decide(Model(), dataset, {stage.options.layout, {.level = Level::fast}}).thresholds;
  CHECK((!again.live && again.speedup < 0.1));
  dataset.withdrawals.clear();
  CHECK(decide(Model(), dataset, {stage.options.layout, {.level = Level::fast}}).thresholds.live);
}

TEST_CASE("a threshold that loses takes no rule with it") {
  Rehearsal stage;
  stage.set_threshold();
  stage.scenario.threshold_speedup = [](Traffic) { return 0.5; };
  CHECK(stage.run_rounds().verdict.status() == Status::verified);
  CHECK(stage.changes() == std::vector{large_rule, small_rule});
}

TEST_CASE("rules that passed a finished round stay when there is no time for another") {
  Rehearsal stage;
  stage.set_threshold();
  stage.scenario.threshold_speedup = [](Traffic) { return 0.5; };
  stage.scenario.noise = no_noise;
  stage.options.pairs = 2;
  stage.budget = 45;
  const WithdrawalResult rounds = stage.run_rounds();
  CHECK((rounds.ran_out_of_time && stage.changes() == std::vector{large_rule, small_rule}));
  CHECK(mentions(rounds.verdict.unsettled(), "not timed again"));
}

TEST_CASE("out of time, tune leaves the bundle that is there, and a second run continues") {
  Rehearsal stage;
  stage.options.plan.max_bytes = 64;
  write_bundle(stage.manifest, stage.manifest.home);
  stage.budget = 30;
  const TuneResult first = stage.run_tune();
  CHECK(first.outcome == TuneOutcome::out_of_time);
  CHECK(changes_in(load_manifest(stage.manifest.home).tuning) == stage.changes());
  stage.budget = no_deadline;
  const TuneResult second = stage.run_tune();
  CHECK(second.outcome == TuneOutcome::written);
  CHECK(second.measured.new_rows < std::ssize(second.measured.dataset.measurements) +
                                       std::ssize(second.measured.dataset.protocols) +
                                       std::ssize(second.measured.dataset.traffic));
  CHECK(load_manifest(stage.manifest.home).tuning.status == Status::verified);
}

TEST_CASE("tune takes from han the sizes at which it is slow, and notices when han keeps them") {
  Rehearsal stage(std::vector<Change>{});
  stage.manifest.tuning.machine.stack.openmpi = "5.0.7";
  stage.options.plan = {.collectives = {Collective::allreduce},
                        .max_bytes = 16 * KiB,
                        .ranks = {64},
                        .threshold = false};
  stage.scenario.noise = no_noise;
  stage.gains(1, 1);
  stage.scenario.han_speedup = [](const Cell& cell) { return cell.bytes < KiB ? 2 : 0.5; };
  stage.manifest = stage.run_tune().manifest;
  const Tuning& tuning = stage.manifest.tuning;
  CHECK(tuning.status == Status::verified);
  CHECK(tuning.decision_for(Collective::allreduce, 64, 64).choice.is_default());
  CHECK(std::abs(tuning.decision_for(Collective::allreduce, 64, 8 * KiB).speedup - 2) < 0.1);
  stage.scenario.reads_han_rules = false;
  CHECK(mentions(stage.verify().faults, "ran another component"));
}

TEST_CASE("tune finds and verifies a planted gain on 2,048 ranks") {
  Rehearsal stage(std::vector<Change>{});
  const Choice planted = Choice::tuned(Collective::allreduce, "recursive_doubling");
  stage.options.layout = {64, {32}};
  stage.options.plan.collectives = {Collective::allreduce};
  stage.options.plan.max_bytes = 1024;
  stage.scenario.truth = planted_truth(
      textbook_time, rehearsal_machine(),
      [&](const Cell&, const Choice& choice) { return choice == planted ? 1.5 : 0.8; });
  stage.budget = 600;
  const Tuning tuning = stage.run_tune().manifest.tuning;
  CHECK(tuning.status == Status::verified);
  CHECK(tuning.thresholds.live);
  int found = 0;
  for (Bytes bytes = 4; bytes <= 1024; bytes *= 2)
    found += tuning.decision_for(Collective::allreduce, 2048, bytes).choice == planted ? 1 : 0;
  // An outlier may cost one size.
  CHECK(found >= 8);
  for (const auto& change : changes_in(tuning))
    CHECK((change.kind != ChangeKind::rule || change.choice == planted));
}

TEST_CASE("each layout gets the rule that wins on it, and any layout none that loses on one") {
  Rehearsal stage;
  stage.options.layout = {2, {4, 8}};
  stage.options.plan = {.collectives = {Collective::alltoall},
                        .min_bytes = 16,
                        .max_bytes = 16,
                        .ranks = {8},
                        .threshold = false};
  stage.scenario.noise = no_noise;
  const auto winner_on = [](int nodes) {
    return Choice::tuned(Collective::alltoall, nodes == 1 ? "pairwise" : "linear");
  };
  stage.scenario.truth = planted_truth(textbook_time, rehearsal_machine(),
                                       [&](const Cell& cell, const Choice& choice) {
                                         return choice == winner_on(cell.shape.nodes) ? 2 : 0.5;
                                       });
  stage.run_tune();
  const Manifest written = load_manifest(stage.manifest.home);
  const auto choice_with = [&](int per_node) {
    return written.for_layout(per_node).tuning.decision_for(Collective::alltoall, 8, 16).choice;
  };
  CHECK((choice_with(4) == winner_on(2) && choice_with(any_layout).is_default()));
  CHECK(written.status() == Status::verified);

  // A loss in one layout of an installed generation is not undone by a gain in another.
  const Prefix prefix(stage.scratch.path() / "prefix", {});
  const fs::path generation = prefix.home_of(prefix.publish(written));
  keep_programs_verdict(load_manifest(generation).for_layout(4), {"app", 0.8, 0.7, 0.9}, true);
  keep_programs_verdict(load_manifest(generation).for_layout(8), {"app", 1.2, 1.1, 1.3}, false);
  CHECK(load_manifest(generation).status() == Status::failed);
}

}  // namespace hatmpi
