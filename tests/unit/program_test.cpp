// Tuning on one program: its metric, its candidates and their race.
#include <random>

#include "bundle/manifest.hpp"
#include "decide/changes.hpp"
#include "decide/workload_focus.hpp"
#include "measure/metric.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "search/program_race.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "workload/profile_file.hpp"

namespace hatmpi {
namespace {

// It makes only Alltoall calls of 300 KiB, and has been measured with pairwise at twice the speed.
struct TransposingProgram {
  TransposingProgram() {
    set_verbosity(Verbosity::errors);
    dataset.machine.fabric.kind = FabricKind::tcp;
    dataset.machine.stack.components = {"pml_ob1", "pml_ucx"};
    profile.collectives = {{Collective::alltoall,
                            job,
                            ShapeKind::world,
                            {256 * KiB, 512 * KiB - 1, 10, 3000 * KiB, 5}}};
    for (auto& entry : profile.assumptions) entry.second = Met::yes;
    for (const Send send : all_sends) {
      for (const Protocol protocol :
           {Protocol::eager, Protocol::rendezvous, Protocol::site_default})
        dataset.protocols.push_back({Path::inter,
                                     send,
                                     protocol,
                                     64 * KiB,
                                     10,
                                     9,
                                     {},
                                     send == Send::blocking ? 256 * KiB : 8 * KiB,
                                     job});
    }
    for (const Bytes bytes : {256 * KiB, 300 * KiB}) {
      const Cell cell{Collective::alltoall, job, bytes};
      dataset.measurements.push_back({cell, {}, 10});
      dataset.measurements.push_back({cell, Choice::tuned(Collective::alltoall, "linear"), 5});
    }
  }

  std::vector<Candidate> candidates(Level level = Level::fast) const {
    TuningOptions options{layout_of(job), {.level = level}};
    focus_on({{"it", profile}}, options);
    return candidates_for_program(Model(), dataset, profile, options);
  }
  Strings labels(Level level = Level::fast) const {
    Strings found;
    for (const auto& candidate : candidates(level)) found.push_back(candidate.label);
    return found;
  }

  Shape job{4, 4};
  Dataset dataset{rehearsal_machine()};
  Profile profile{.world = job, .wall_seconds = 10, .mpi_seconds = 5};
};

const std::string planted_threshold = "UCX_RNDV_THRESH=524288";
const std::string planted_scheme = "UCX_RNDV_SCHEME=am";

// The threshold and the scheme gain that much each, and nothing else matters.
double planted_cost(const Tuning* tuning, double speedup) {
  if (tuning == nullptr) return 1;
  const bool has_scheme = variable(variables_of(tuning->settings()), "UCX_RNDV_SCHEME") == "am";
  return (tuning->thresholds.live ? 1 / speedup : 1) / (has_scheme ? speedup : 1);
}

ProgramRace planted_race(const RunProgram& run_program, int runs = 38) {
  static const std::vector<Candidate> all = TransposingProgram().candidates();
  return race_on_program(rehearsal_site(rehearsal_machine(), {}, 1), shortlist(all, 8), run_program,
                         runs, 0);
}

}  // namespace

TEST_CASE("a metric is a time or a rate, by the words beside it") {
  const auto cost = [](const std::string& expression, const std::string& line,
                       std::optional<MetricKind> kind = {}) {
    return Metric(expression, kind).cost_in(line);
  };
  CHECK(cost(R"(Time in seconds = +(\S+))", " Time in seconds =   2.50") == 2.5);
  CHECK(cost(R"(Loop time.*?([\d.]+))", "Loop time of 12.25 on 4 procs") == 12.25);
  CHECK(cost("Mop/s total = *[0-9.]+", " Mop/s total =  4.00") == 0.25);
  CHECK(cost(R"((\S+) timesteps/s)", "Performance: 1.2 ns/day, 8 timesteps/s") == 0.125);
  CHECK(cost(R"(([\d.]+)s WALL)", "PWSCF : 0.50s CPU 0.75s WALL\r") == 0.75);
  CHECK(cost(R"(elapsed (\S+))", "elapsed 0.15D+02") == 15);
  CHECK(cost(R"(score (\d+))", "score 4", MetricKind::rate) == 0.25);
  CHECK_FALSE(cost(R"(time (\S+))", "time 0.00"));
  CHECK_FALSE(cost(R"(time (\S+))", "no such line"));
  CHECK(has_text(input_error_of([&] { cost(R"(score (\d+))", "score 4"); }), "--metric-is"));
  CHECK(has_text(input_error_of([&] { cost(R"(time (\S+))", "time 1:05"); }), "one plain number"));
  CHECK(has_text(input_error_of([&] { cost("time (", ""); }), "not a regular expression"));
}

TEST_CASE("a program of collectives gets a threshold above its blocks, rules and another pml") {
  const Strings labels = TransposingProgram().labels();
  for (const std::string& wanted : Strings{planted_threshold, planted_scheme, "other_pml=ob1",
                                           "the best alltoall at each size"})
    CHECK(contains(labels, wanted));
}

TEST_CASE("no candidate assumes what the profile has not shown") {
  TransposingProgram program;
  CHECK(holds([&] {
    for (auto& entry : program.profile.assumptions)
      entry.second = any_int(0, 2) == 0 ? Met::yes : Met::unknown;
    const Level level = any_int(0, 2) == 0 ? Level::safe : Level::fast;
    for (const auto& candidate : program.candidates(level)) {
      for (const auto& change : changes_and_their_aids(candidate.tuning)) {
        for (const Assumption assumption : change.assumes)
          RC_ASSERT(level == Level::fast && program.profile.assumptions.at(assumption) == Met::yes);
      }
    }
  }));
}

TEST_CASE("the shortlist has the best of each family, however poor the worker finds it") {
  const std::vector<Candidate> kept = shortlist({{"a", Family::setting, {}, 1.2},
                                                 {"b", Family::setting, {}, 1.3},
                                                 {"c", Family::transport, {}, 0.7},
                                                 {"d", Family::rules, {}, 2, 1, 0, "it hung"},
                                                 {"e", Family::setting, {}, 1.1},
                                                 {"f", Family::minor_rules, {}, 1.4}},
                                                3);
  REQUIRE(kept.size() == 3);
  CHECK(kept[0].label + kept[1].label + kept[2].label == "bca");
}

TEST_CASE("the race combines what gains, and keeps within its runs") {
  CHECK(holds([] {
    const double speedup = any_number(1.15, 1.5);
    const int allowed = any_int(0, 60);
    std::mt19937 random(any_int(0, 1000));
    int runs = 0;
    const ProgramRace race = planted_race(
        [&](const Tuning* tuning) {
          ++runs;
          return planted_cost(tuning, speedup) * (1 + static_cast<double>(random() % 100) / 1e4);
        },
        allowed);
    RC_ASSERT(runs <= allowed);
    if (allowed < 38) return;
    const Candidate& leader = race.candidates.at(race.leaders.at(0));
    RC_ASSERT(leader.parts == 2 && has_text(leader.label, planted_threshold) &&
              has_text(leader.label, planted_scheme));
  }));
}

TEST_CASE("one run that fails bars its candidate, and every combination with it") {
  for (const int failing_run : {1, 3}) {
    int runs = 0;
    const ProgramRace race = planted_race([&](const Tuning* tuning) {
      if (tuning != nullptr && tuning->thresholds.live && tuning->settings().empty() &&
          ++runs == failing_run)
        throw JobFailure("it hung", true);
      return planted_cost(tuning, 1.3);
    });
    CHECK(runs == failing_run);
    CHECK(race.candidates.at(race.leaders.at(0)).label == planted_scheme);
  }
}

TEST_CASE("a program's stored manifest and profile open whole") {
  const fs::path folder = fs::path(HATMPI_SOURCE_DIR) / "tests/fixtures/format-3/program";
  const Manifest manifest = load_manifest(folder);
  CHECK(manifest.program == Strings{"./solver", "collectives:20:100000"});
  REQUIRE_FALSE(manifest.tuning.calls.empty());
  CHECK(has_text(read_bytes(folder / "tuning.yaml", MiB),
                 to_yaml({{"calls", manifest_document(manifest).at("calls")}})));
  const Profile profile = load_profile(folder / "profile.yaml");
  CHECK(profile.links.contains(Path::intra));
  CHECK(std::any_of(profile.collectives.begin(), profile.collectives.end(),
                    [](const auto& row) { return row.usage.waiting_seconds > 0; }));
}

TEST_CASE("a race in which everything loses has no leader") {
  CHECK(planted_race([](const Tuning* tuning) {
          return tuning == nullptr ? 1 : 1.2;
        }).leaders.empty());
}

}  // namespace hatmpi
