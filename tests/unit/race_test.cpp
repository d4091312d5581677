// The threshold's shortlist and its race in real jobs.
#include "dataset/dataset_file.hpp"
#include "dataset/traffic_file.hpp"
#include "decide/threshold_arms.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "workflow/campaign.hpp"

namespace hatmpi {
namespace {

const Shape raced_job{64, 2};
const RaceArm two_kinds{"inter:65536",
                        {},
                        {{raced_job, Traffic::halo, 10240},
                         {raced_job, Traffic::halo, 20480},
                         {raced_job, Traffic::allreduce, 10240}}};

// Each point of two_kinds is that much faster, give or take a thousandth per round.
std::vector<TrafficTiming> rounds_at(int rounds, const std::vector<double>& speedups) {
  std::vector<TrafficTiming> rows;
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < speedups.size(); ++i) {
      const double time_us = 100 + 0.1 * round;
      rows.push_back({two_kinds.points[i], default_label, 2 * round + 1, time_us});
      rows.push_back({two_kinds.points[i], two_kinds.label, 2 * round + 2, time_us / speedups[i]});
    }
  }
  return rows;
}

struct ThresholdStage {
  ThresholdStage() {
    set_verbosity(Verbosity::errors);
    campaign.plan.collectives.clear();
    scenario.noise = no_noise;
  }

  CampaignResult run(double budget = no_deadline) const {
    return run_live(rehearsal_site(rehearsal_machine(), scenario, 1, budget), Model(), campaign,
                    scratch.path());
  }
  ThresholdDecision decision_for(const Layout& layout) const {
    return decide_thresholds(Model(), load_dataset(scratch.path()),
                             {layout, {.level = Level::fast}});
  }
  ThresholdDecision decision() const {
    run();
    return decision_for(campaign.tuning.layout);
  }

  TemporaryFolder scratch;
  Campaign campaign{{}, {{4, {32}}}};
  Scenario scenario;
};

}  // namespace

TEST_CASE("an arm wins only if it gains overall and loses on no kind of traffic") {
  const auto outcome = [](const std::vector<double>& speedups) {
    return race_result(rounds_at(3, speedups), two_kinds).outcome;
  };
  CHECK(outcome({1.3, 1.3, 1}) == RaceOutcome::wins);
  CHECK(outcome({1, 1, 1}) == RaceOutcome::ties);
  CHECK(outcome({3, 3, 0.97}) == RaceOutcome::loses);
  CHECK(outcome({3, 0.8, 1.3}) == RaceOutcome::loses);
  CHECK(outcome({3, 3}) == RaceOutcome::untried);
  CHECK(race_result(rounds_at(1, {3, 3, 3}), two_kinds).outcome == RaceOutcome::untried);
}

TEST_CASE("a loss is settled after two rounds, and a win after three") {
  CHECK(race_result(rounds_at(2, {3, 3, 0.5}), two_kinds).settled);
  CHECK_FALSE(race_result(rounds_at(2, {3, 3, 3}), two_kinds).settled);
  CHECK(race_result(rounds_at(3, {3, 3, 3}), two_kinds).settled);
}

TEST_CASE("a winner is never estimated to be slow on any traffic, whatever the order of the rows") {
  CHECK(holds([] {
    auto rows =
        rounds_at(any_int(2, 7), {any_number(0.8, 2), any_number(0.8, 2), any_number(0.8, 2)});
    for (auto& row : rows) *row.time_us *= any_number(0.95, 1.05);
    const RaceResult result = race_result(rows, two_kinds);
    RC_ASSERT(result.outcome != RaceOutcome::wins ||
              (result.worst_speedup >= 0.95 && result.speedup > 1));
    std::reverse(rows.begin(), rows.end());
    RC_ASSERT(race_result(rows, two_kinds).outcome == result.outcome);
  }));
}

TEST_CASE(
    "the shortlist has a value when the sweep has one, keeps to the limits, and has no twins") {
  CHECK(holds([] {
    ProtocolCurve curve;
    curve.default_threshold = any_int(2000, 300'000);
    for (const Bytes bytes : protocol_sizes()) curve.sizes[bytes] = {any_number(10, 22), 20, 0.01};
    const ProtocolCurves curves{{{Path::inter, Send::nonblocking}, curve}};
    const ThresholdLimits limits{.cap = any_int(8192, 1'000'000)};
    const auto shortlist = shortlist_thresholds(curves, limits);
    const Thresholds best = choose_thresholds(curves, limits);
    RC_ASSERT(shortlist.size() <= size_t{3} && (!best.any() || !shortlist.empty()));
    for (size_t i = 0; i < shortlist.size(); ++i) {
      RC_ASSERT(limits.allow(shortlist[i]) &&
                Thresholds::from_label(shortlist[i].label()) == shortlist[i]);
      for (size_t j = 0; j < i; ++j)
        RC_ASSERT(std::max(*shortlist[i].inter, *shortlist[j].inter) >=
                  2 * std::min(*shortlist[i].inter, *shortlist[j].inter));
    }
  }));
}

TEST_CASE("one disturbed timing keeps a value from being set unraced, but not from the race") {
  ProtocolCurve curve;
  curve.default_threshold = 8 * KiB;
  for (const Bytes bytes : protocol_sizes())
    curve.sizes[bytes] = {bytes < 64 * KiB ? 10.0 : 40.0, 20, 0.01};
  curve.sizes[12 * KiB].eager_us = 25;
  const ProtocolCurves curves{{{Path::inter, Send::nonblocking}, curve}};
  CHECK(choose_thresholds(curves, {.cap = MiB}).inter == 12 * KiB);
  CHECK(shortlist_thresholds(curves, {.cap = MiB}).at(0).inter == 64 * KiB);
}

TEST_CASE("the default is that of the tuned layout, even when replies come late") {
  ThresholdStage stage;
  stage.scenario.isend_threshold = [](const JobSize& job) {
    return job.ranks() > 4 ? 32 * KiB : 8 * KiB;
  };
  stage.scenario.noise.late_replies = 0.5;
  for (const auto& row : stage.run().dataset.protocols) {
    REQUIRE(row.job == Shape{128, 4});
    REQUIRE(row.default_threshold == (row.send == Send::blocking ? 256 * KiB : 32 * KiB));
  }
}

TEST_CASE("a threshold that gains in busy jobs is set, with the gain that they showed") {
  ThresholdStage stage;
  stage.scenario.threshold_speedup = [](Traffic) { return 1.2; };
  const ThresholdDecision decision = stage.decision();
  CHECK((decision.live && decision.values.inter == 64 * KiB));
  CHECK((decision.speedup > 1.1 && decision.speedup <= 1.2));
  CHECK(stage.run().launches == 0);
}

TEST_CASE("a threshold stays set when its race lacks a kind of traffic that is raced today") {
  ThresholdStage stage;
  Dataset dataset = stage.run().dataset;
  dataset.arms.clear();
  const auto is_set_without = [&](Traffic traffic) {
    std::erase_if(dataset.traffic, [&](const auto& row) { return row.point.traffic == traffic; });
    return decide_thresholds(Model(), dataset,
                             {stage.campaign.tuning.layout, {.level = Level::fast}})
        .live;
  };
  CHECK(is_set_without(Traffic::halo));
  CHECK(is_set_without(Traffic::allreduce));
  CHECK(is_set_without(Traffic::allreduce_in_rows));
  CHECK(is_set_without(Traffic::alltoall_in_columns));
  // Without any collective, it was a race for one application.
  CHECK_FALSE(is_set_without(Traffic::alltoall_in_groups));
}

TEST_CASE("a threshold that two idle ranks love is not set when any busy traffic loses") {
  for (const Traffic loser : {Traffic::halo, Traffic::alltoall_in_groups, Traffic::isend_far,
                              Traffic::isend_near, Traffic::isend_inter, Traffic::staggered_halo,
                              Traffic::alltoall_in_columns, Traffic::allreduce_in_rows}) {
    ThresholdStage stage;
    stage.scenario.threshold_speedup = [=](Traffic traffic) {
      return traffic == loser ? 0.8 : 1.5;
    };
    const ThresholdDecision decision = stage.decision();
    // A value for blocking sends alone leaves that traffic as it is.
    CHECK_FALSE(decision.in_force().inter);
    CHECK((decision.live || has_text(decision.reason, describe(loser))));
  }
}

TEST_CASE("a threshold is not set when sizes on both sides of it exchange slowly") {
  ThresholdStage stage;
  stage.scenario.settings_speedup = [](const Environment& settings, const std::string& call,
                                       Bytes) {
    return call == "uneven_inter" && settings.contains("UCX_RNDV_THRESH") ? 0.6 : 1;
  };
  CHECK_FALSE(stage.decision().in_force().inter);
}

TEST_CASE("a threshold under which jobs fail is not set, nor tried again") {
  ThresholdStage stage;
  stage.scenario.fails_under = [](const Environment& settings) {
    return settings.contains("UCX_RNDV_THRESH") || settings.contains("UCX_RNDV_SEND_NBR_THRESH");
  };
  const ThresholdDecision decision = stage.decision();
  CHECK((!decision.live && has_text(decision.reason, "jobs failed")));
  CHECK(stage.run().launches == 0);
}

TEST_CASE("a threshold is set only for the ranks per node that it was raced with") {
  ThresholdStage stage;
  stage.campaign.tuning.layout = {4, {4, 32}};
  CHECK(stage.decision().live);
  CHECK(stage.decision_for({64, {4}}).live);
  CHECK(has_text(stage.decision_for({4, {8}}).reason, "measured on 4 nodes of 4 and 32 ranks"));
  ThresholdStage one_node;
  one_node.campaign.tuning.layout = {1, {32}};
  CHECK((one_node.decision().live && !one_node.decision_for({2, {32}}).live));
}

TEST_CASE(
    "with little time the race has fewer arms, and with none it sets nothing until it is "
    "resumed") {
  ThresholdStage stage;
  CHECK_FALSE(stage.run(15).complete);
  CHECK(
      has_text(stage.decision_for(stage.campaign.tuning.layout).reason, "not tried in real jobs"));
  const CampaignResult resumed = stage.run(40);
  CHECK((resumed.complete && resumed.launches <= 7));
  CHECK(stage.decision_for(stage.campaign.tuning.layout).live);
}

TEST_CASE("traffic rows read back, also as a spreadsheet saves them") {
  const auto rows = parse_traffic(
      "Traffic;Settings;Nodes;Ranks_per_node;Launch;Bytes;Time_us;Control_us\r\n"
      "Halo;Inter:65536;2;32;1;10240;12,5;3\r\n;;;;;;;\r\nhalo;default;2;32;2;10240;FAILED;\r\n",
      "t");
  CHECK(traffic_text(rows).ends_with(
      "\n2,32,inter:65536,1,halo,10240,12.5,3,\n2,32,default,2,halo,10240,failed,,\n"));
  CHECK(has_text(input_error_of([&] {
                   parse_traffic(replace_all(traffic_text(rows), "default", "=A1"), "t");
                 }),
                 "settings is '=A1'"));
}

}  // namespace hatmpi
