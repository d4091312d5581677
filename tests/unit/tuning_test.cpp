#include <cmath>
#include <random>

#include "bundle/routing.hpp"
#include "decide/smoothing.hpp"
#include "launch/allocation.hpp"
#include "numerics/comparison.hpp"
#include "openmpi/rules/reader.hpp"
#include "search/search.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

Choice allreduce_by(std::string_view name) { return Choice::tuned(Collective::allreduce, name); }

Measurement row_of(Choice choice, Bytes bytes, double time_us, int batch = 0) {
  return {{Collective::allreduce, {16, 2}, bytes},
          choice,
          time_us,
          Statistic::slowest_rank,
          9,
          Origin::measured,
          batch > 0 ? 1 : 0,
          batch};
}

// Linear is twice as fast as anything else below 5000 bytes, and twice as slow from there.
class KnownCrossover : public Measurer {
 public:
  std::vector<Measurement> measure(const Batch& batch) override {
    std::vector<Measurement> rows{{batch.cell, {}, 10}};
    for (const auto& choice : batch.choices) {
      const double linear = batch.cell.bytes < 5000 ? 5 : 20;
      if (!choice.is_default())
        rows.push_back({batch.cell, choice, choice == allreduce_by("basic_linear") ? linear : 10});
    }
    return rows;
  }
  bool offers(const Cell& /*cell*/, const Choice& /*choice*/) const override { return true; }
  bool includes_default() const override { return true; }
};

Tuning random_tuning(std::mt19937& random) {
  const auto pick = [&](int limit) {
    return static_cast<int>(random() % static_cast<unsigned>(limit));
  };
  Tuning tuning;
  for (const auto collective : tunable_collectives()) {
    const auto choices = tuned_choices(collective, {5, 0, 8});
    for (int ranks = 2 + pick(3); ranks < 100;
         ranks = tuning.collectives[collective].back().max_ranks + 1 + pick(2)) {
      RankBlock block{ranks, ranks + pick(ranks)};
      for (Bytes from = 0; from < (facts_of(collective).size_key == SizeKey::none ? 1 : MiB);
           from = std::max<Bytes>(from, 8) << (1 + pick(6))) {
        block.sizes.push_back(
            {from, pick(3) == 0 ? Choice{} : choices[pick(static_cast<int>(choices.size()))]});
      }
      tuning.collectives[collective].push_back(block);
    }
  }
  return tuning;
}

}  // namespace

TEST_CASE("a fall-back is not credited to the algorithm that was asked for") {
  const auto table = tabulate(std::vector{row_of(allreduce_by("ring"), 8, 1),
                                          row_of(allreduce_by("recursive_doubling"), 8, 9),
                                          row_of(allreduce_by("rabenseifner"), 8, 30)});
  const CellTimes& times = table.begin()->second;
  CHECK(times.size() == 2);
  CHECK(times.at(allreduce_by("recursive_doubling")).time_us == 9);
  CHECK(times.at(allreduce_by("basic_linear")).time_us == 30);
}

TEST_CASE("rows are compared with the default of their own batch") {
  const auto table = tabulate(
      std::vector{row_of({}, 64, 10, 1), row_of(allreduce_by("basic_linear"), 64, 11, 1),
                  row_of({}, 64, 30, 2), row_of(allreduce_by("nonoverlapping"), 64, 15, 2)});
  const CellTimes& times = table.begin()->second;
  CHECK(times.at(allreduce_by("nonoverlapping")).time_us < times.at({}).time_us);
  CHECK(times.at(allreduce_by("basic_linear")).time_us > times.at({}).time_us);
}

TEST_CASE("a measured row displaces a simulated one") {
  Measurement simulated = row_of(allreduce_by("nonoverlapping"), 64, 1);
  simulated.origin = Origin::simulated;
  CHECK_FALSE(tabulate(std::vector{simulated, row_of({}, 64, 10)})
                  .begin()
                  ->second.contains(allreduce_by("nonoverlapping")));
}

TEST_CASE("smoothing bridges a tie but never a loss") {
  const Choice linear = allreduce_by("basic_linear");
  const Evidence win{0, {{linear, {0.5, Origin::measured, true}}}};
  const Evidence tied{0, {{linear, {0, Origin::measured, false}}}};
  CHECK(smooth({win, tied, win, tied}) == std::vector<Choice>{linear, linear, linear, {}});
  CHECK(smooth({win, Evidence{}, win}) == std::vector<Choice>{linear, {}, linear});
}

TEST_CASE(
    "the search finds an unexpected winner and locates its crossover within a factor of 1.3") {
  const Model textbook;
  Machine machine;
  machine.stack.openmpi = "4.1.6";
  Posterior posterior(textbook, machine, {});
  Plan plan;
  plan.collectives = {Collective::allreduce};
  KnownCrossover measurer;
  const TuningOptions options{{1, {2}}};
  search(posterior, measurer, plan_sweeps(machine, options.layout, plan, {}),
         {false, false, no_deadline, [](const auto&) {}});
  Tuning tuning;
  tuning.collectives[Collective::allreduce] =
      decide_collective(posterior, Collective::allreduce, options, tuning.notes);
  CHECK(tuning.decision_for(Collective::allreduce, 2, 4096).choice == allreduce_by("basic_linear"));
  CHECK(tuning.decision_for(Collective::allreduce, 2, 5000 * 13 / 10).choice.is_default());
}

TEST_CASE("the search times again a size at which one outlier hid a win") {
  const Model textbook;
  Machine machine;
  machine.stack.openmpi = "4.1.6";
  std::vector<Measurement> rows;
  for (const Bytes bytes : {64, 128, 256}) {
    const Measurement linear = row_of(allreduce_by("basic_linear"), bytes, bytes == 128 ? 15 : 5);
    append(rows, {row_of({}, bytes, 10), linear});
    if (bytes != 128) rows.push_back(linear);
  }
  Posterior posterior(textbook, machine, rows);
  const Plan plan{{Collective::allreduce}, 64, 256, {16}};
  const KnownCrossover measurer;
  const auto proposals = Acquisition(posterior, measurer, {Assumption::valid_types})
                             .confirmations(plan_sweeps(machine, {2, {8}}, plan, {}).at(0));
  REQUIRE(proposals.size() == 1);
  CHECK(proposals[0].batch.cell.bytes == 128);
}

TEST_CASE("a win that the model expects and may not write is measured") {
  const Model textbook;
  Machine machine;
  machine.stack.openmpi = "4.1.6";
  machine.site_rules[Collective::allreduce][1][0] =
      rule_for(Collective::allreduce, allreduce_by("basic_linear"));
  Posterior posterior(textbook, machine, {});
  const Plan plan{{Collective::allreduce}, 64, 256, {16}};
  const KnownCrossover measurer;
  CHECK(Acquisition(posterior, measurer, {Assumption::valid_types})
            .confirmations(plan_sweeps(machine, {2, {8}}, plan, {}).at(0))
            .size() == 3);
}

TEST_CASE("any tuning written as rules reads back to the same choice") {
  std::mt19937 random(1);
  for (int round = 0; round < 3; ++round) {
    const Tuning tuning = random_tuning(random);
    for (const auto dialect : {Dialect::classic_v2, Dialect::json}) {
      const ParsedRules parsed = read_rules(write_rules(tuned_rules(tuning), dialect));
      REQUIRE(parsed.problems.empty());
      int mismatches = 0;
      for (const auto collective : tunable_collectives()) {
        for (int ranks = 1; ranks < 210; ++ranks) {
          for (Bytes bytes = 1; bytes < 4 * MiB; bytes *= 2) {
            const Rule rule =
                find_rule(parsed.rules, collective, ranks, rule_key(collective, ranks, bytes));
            mismatches +=
                choice_of(collective, rule) != tuning.decision_for(collective, ranks, bytes).choice
                    ? 1
                    : 0;
          }
        }
      }
      CHECK(mismatches == 0);
    }
  }
}

TEST_CASE(
    "a comparison's interval misses no change at its stated rate, and the control narrows it") {
  std::mt19937 random(2);
  std::normal_distribution<double> noise;
  int misses = 0;
  int narrow = 0;
  constexpr int trials = 1000;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Sample> samples;
    for (int launch = 0; launch < 8; ++launch) {
      const double luck = 0.5 * noise(random);
      samples.push_back(
          {launch_has_bundle(launch),
           luck + 0.05 * noise(random) - (launch_has_bundle(launch) ? std::log(2) : 0), luck});
    }
    const Comparison comparison(samples);
    misses += comparison.low() > 2 || comparison.high() < 2 ? 1 : 0;
    narrow += comparison.low() > 1.6 ? 1 : 0;
  }
  CHECK(misses > 25);
  CHECK(misses < 75);
  CHECK(narrow > 900);
}

}  // namespace hatmpi
