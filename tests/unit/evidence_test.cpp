#include <cmath>
#include <random>

#include "decide/changes.hpp"
#include "decide/decide.hpp"
#include "decide/levels.hpp"
#include "machine/site_defaults.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

const Choice pairwise = Choice::tuned(Collective::alltoall, "pairwise");

// Alltoall as an imported log has it: one time per point, and no word on its noise.
Dataset noisy_log(double pairwise_speedup, double noise, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Dataset dataset{rehearsal_machine()};
  for (const int ranks : {32, 64, 128}) {
    for (Bytes bytes = 4; bytes <= 128 * KiB; bytes *= 2) {
      for (const Choice& choice : {Choice{}, Choice::tuned(Collective::alltoall, "linear"),
                                   pairwise, Choice::tuned(Collective::alltoall, "linear_sync")}) {
        const Cell cell{Collective::alltoall, Shape::packed(ranks, 32), bytes};
        dataset.measurements.push_back(
            {cell, choice,
             textbook_time(cell, choice) * std::exp(noise * normal(random)) /
                 (choice == pairwise ? pairwise_speedup : 1)});
      }
    }
  }
  return dataset;
}

Tuning decided(const Dataset& dataset, Trust trust, const Layout& layout = {4, {32}}) {
  return decide(Model(), dataset, {layout, {trust, {}, Level::fast}});
}

double share_with_rules(const Dataset& dataset) {
  const Tuning tuning = decided(dataset, Trust::measured);
  const auto& rows = dataset.measurements;
  const auto ruled = std::count_if(rows.begin(), rows.end(), [&](const Measurement& row) {
    return !tuning.decision_for(row.cell.collective, row.cell.shape.ranks, row.cell.bytes)
                .choice.is_default();
  });
  return static_cast<double>(ruled) / static_cast<double>(rows.size());
}

GainSeries any_series() {
  GainSeries series(any_int(1, 40));
  double octave = 0;
  for (auto& point : series) {
    octave += any_number(0.1, 3);
    point = {octave, any_number(-3, 3), any_number(0, 0.2), any_int(1, 4)};
  }
  return series;
}

}  // namespace

TEST_CASE("tied algorithms get rules in at most 2% of cells, and a real gain is still found") {
  double tied = 0;
  double gaining = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    tied += share_with_rules(noisy_log(1, 0.05, seed)) / 10;
    gaining += share_with_rules(noisy_log(1.3, 0.05, seed)) / 10;
  }
  CHECK(tied <= 0.02);
  CHECK(gaining > 0.8);
}

TEST_CASE("the noise is estimated from the data") {
  for (const double noise : {0.02, 0.1}) {
    const Dataset dataset = noisy_log(1.3, noise, 1);
    const MeasuredGains gains(dataset.machine, tabulate(dataset.measurements),
                              Collective::alltoall);
    CHECK(std::abs(std::log(gains.noise({64, 2}).independent / (noise * std::sqrt(2)))) < 0.4);
  }
}

TEST_CASE("a gain that its neighbours share counts, and the same gain alone does not") {
  const NoiseModel noise{0.07, 0.025, 0.5};
  GainSeries alone;
  GainSeries shared;
  for (int octave = 0; octave < 9; ++octave) {
    alone.push_back({1.0 * octave, octave == 4 ? 0.2 : 0});
    shared.push_back({1.0 * octave, 0.2});
  }
  CHECK(pool_gains(alone, noise)[4].chance_of_no_gain > 0.5);
  CHECK(pool_gains(shared, noise)[4].chance_of_no_gain < 0.01);
}

TEST_CASE("pooling never claims more than was seen, and treats gains and losses alike") {
  CHECK(holds([] {
    GainSeries series = any_series();
    const NoiseModel noise = estimate_noise({series}, any_int(0, 2) == 1);
    const auto pooled = pool_gains(series, noise);
    double largest = 0;
    for (auto& point : series) {
      largest = std::max(largest, std::abs(point.gain));
      point.gain = -point.gain;
    }
    const auto mirrored = pool_gains(series, noise);
    for (size_t i = 0; i < pooled.size(); ++i) {
      RC_ASSERT(std::abs(pooled[i].mean) <= largest + 1e-9);
      RC_ASSERT(std::abs(pooled[i].mean + mirrored[i].mean) < 1e-9);
      RC_ASSERT(pooled[i].chance_of_no_gain + mirrored[i].chance_of_no_gain > 1 - 1e-9);
    }
  }));
}

TEST_CASE("the posterior is a distribution, wherever the observations lie") {
  CHECK(holds([] {
    // A grid over ranks, layouts and sizes is what a kernel that is not positive definite fails on.
    std::vector<Observation> observations;
    std::vector<std::vector<PriorPoint>> cells;
    const int first_ranks = any_int(2, 300);
    const int first_per_node = any_int(1, 9);
    const double standard_deviation = any_number(0.05, 0.6);
    for (const int ranks : {first_ranks, 2 * first_ranks, 4 * first_ranks}) {
      for (const int per_node : {first_per_node, 4 * first_per_node, 16 * first_per_node}) {
        for (const Bytes bytes : {8, 16, 32, 64, 128}) {
          const PriorPoint point{{Collective::alltoall, Shape::packed(ranks, per_node), bytes},
                                 pairwise,
                                 0,
                                 standard_deviation};
          observations.push_back({point, any_number(-0.1, 0.1)});
          cells.push_back({point});
          cells.back()[0].cell.bytes += 3;
        }
      }
    }
    for (const auto& log_times : condition_on(observations, cells)) {
      RC_ASSERT(std::abs(log_times.means[0]) < 0.3);
      RC_ASSERT(log_times.covariance[0] > 0);
      RC_ASSERT(log_times.covariance[0] <= log_times.prior_covariance[0]);
    }
  }));
}

TEST_CASE("near measurements, nothing is predicted for a fabric that the model has not seen") {
  const Dataset dataset = noisy_log(8, 0, 1);
  const auto predicted = [&](Trust trust) {
    return decided(dataset, trust).decision_for(Collective::alltoall, 100, 64).choice;
  };
  CHECK(predicted(Trust::all) == pairwise);
  CHECK(predicted(Trust::confident).is_default());
}

TEST_CASE("no dataset makes a bundle hold a rule that breaks legal calls") {
  CHECK(holds([] {
    Dataset dataset{rehearsal_machine()};
    dataset.machine.stack.openmpi = *rc::gen::element<std::string>("4.1.4", "4.1.8", "5.0.7");
    const Collective collective = *rc::gen::elementOf(tunable_collectives());
    const auto choices = tuned_choices(collective, openmpi_of(dataset.machine));
    const Choice winner = *rc::gen::elementOf(choices);
    for (const Bytes bytes : {256 * KiB, 512 * KiB}) {
      const Cell cell{collective, {2, 1}, collective == Collective::barrier ? 0 : bytes};
      append(dataset.measurements, {{cell, {}, 100}, {cell, winner, 10}});
    }
    RC_ASSERT(unsafe_changes(decided(dataset, Trust::all, {1, {2}})).empty());
  }));
}

}  // namespace hatmpi
