// What rests on counting, and how far predictions are believed.
#include <cmath>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "decide/decide.hpp"
#include "decide/smoothing.hpp"
#include "machine/site_defaults.hpp"
#include "model/model_file.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "openmpi/cliffs.hpp"
#include "openmpi/releases.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "support/regex.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

Model bundled_model() { return load_model(HATMPI_SOURCE_DIR "/data/model"); }

// Allreduce on full nodes, at every fourth size.
Dataset allreduce_on(const Machine& machine, const std::vector<int>& node_counts, int per_node,
                     const std::function<double(const Cell&, const Choice&)>& time_of) {
  Dataset dataset{machine};
  for (const int nodes : node_counts) {
    for (Bytes bytes = 8; bytes <= 2 * MiB; bytes *= 4) {
      const Cell cell{Collective::allreduce, {nodes * per_node, nodes}, bytes};
      for (const Choice& choice : measurable_choices(machine, cell))
        dataset.measurements.push_back(
            {cell, choice,
             time_of(cell, choice.is_default() ? default_choice(machine, cell) : choice)});
    }
  }
  return dataset;
}

std::vector<Decision> rules_of_origin(const Tuning& tuning, Origin origin) {
  std::vector<Decision> rules;
  for_each_decision(tuning, [&](Collective, const RankBlock& block, size_t i) {
    if (block.sizes[i].origin == origin) rules.push_back(block.sizes[i]);
  });
  return rules;
}

}  // namespace

TEST_CASE("the built-in tables have these cliffs and no others") {
  Strings cliffs;
  for (const Collective collective : tunable_collectives()) {
    for (int ranks = 2; ranks <= 65536; ranks *= 2) {
      std::vector<Bytes> sizes = size_grid(collective, 4 * MiB);
      std::erase_if(sizes, [&](Bytes bytes) {
        return std::ranges::none_of(
            tuned_choices(collective, oldest_openmpi),
            [&](const Choice& choice) { return avoids_a_cliff(collective, choice, ranks, bytes); });
      });
      if (!sizes.empty())
        cliffs.push_back(
            fmt::format("{} {} {}-{}", name_of(collective), ranks, sizes.front(), sizes.back()));
    }
  }
  CHECK(cliffs == Strings{"allreduce 32 128-128", "allreduce 8192 32768-32768",
                          "allreduce 16384 32768-65536", "allreduce 32768 32768-131072",
                          "allreduce 65536 32768-262144", "bcast 128 16384-16384",
                          "bcast 65536 262144-262144"});
}

TEST_CASE(
    "a measurement outranks a count, and calls that were not measured still lose their cliffs") {
  const Cell cliff{Collective::allreduce, {32, 1}, 128};
  const Choice doubling = Choice::tuned(cliff.collective, "recursive_doubling");
  const auto decided = [&](double time_of_others) {
    const auto time_of = [&](const Cell&, const Choice& choice) {
      return choice == doubling || choice.algorithm == 2 ? time_of_others : 1;
    };
    return decide(bundled_model(), allreduce_on(rehearsal_machine(), {1}, 32, time_of),
                  {{4, {32}}});
  };
  CHECK(decided(1).decision_for(cliff.collective, 32, 128).origin == Origin::counted);
  CHECK(decided(0.5).decision_for(cliff.collective, 32, 128).origin == Origin::measured);
  CHECK(decided(2).decision_for(cliff.collective, 32, 128).choice.is_default());
  CHECK(decided(1).decision_for(Collective::bcast, 128, 16 * KiB).origin == Origin::counted);
}

TEST_CASE("on Open MPI 6, no level has a rule for a call whose ranks can disagree on its size") {
  EvidenceRules fast;
  fast.level = Level::fast;
  Machine machine;
  for (const std::string release : {"5.0.7", "6.0.0"}) {
    machine.stack.openmpi = release;
    CHECK(can_only_be_forced(machine, Collective::gather, fast) == (release == "6.0.0"));
    CHECK(!can_only_be_forced(machine, Collective::alltoall, fast));
  }
}

TEST_CASE("Open MPI 6's knomial Reduce is never written") {
  const Choice knomial{Component::tuned, 8};
  REQUIRE(algorithm_name(Collective::reduce, knomial) == "knomial");
  CHECK(!is_writable(Collective::reduce, knomial, openmpi_6, true));
}

TEST_CASE("a machine on which all algorithms tie gets no predicted rule") {
  const auto tie = [](const Cell& cell, const Choice&) {
    return 10 + static_cast<double>(cell.bytes) / 1000;
  };
  const TuningOptions options = TuningOptions{{64, {16}}}.at(Level::fast);
  CHECK_FALSE(
      rules_of_origin(decide(bundled_model(), {rehearsal_machine()}, options), Origin::predicted)
          .empty());
  const Tuning tuning =
      decide(bundled_model(), allreduce_on(rehearsal_machine(), {1, 2, 4, 8}, 16, tie), options);
  CHECK(rules_of_origin(tuning, Origin::predicted).empty());
  CHECK(tuning.decision_for(Collective::allreduce, 1024, KiB).reason == Reason::refuted);
  CHECK(Regex(" [0-9]% for allreduce between nodes").is_in(join(tuning.notes, " ")));
}

TEST_CASE(
    "small jobs that predict the largest measured one earn rules on RoCE, under han and on dense "
    "nodes") {
  Machine machine = rehearsal_machine();
  machine.fabric.kind = FabricKind::roce;
  machine.cpu.cores = 192;
  machine.stack.openmpi = GENERATE("4.1.6", "5.0.8");
  machine.stack.coll.clear();
  LogFactors factors{};
  factors.at(static_cast<size_t>(Constant::han_between_nodes)) = std::log(3);
  const auto truth = [&](const Cell& cell, const Choice& choice) {
    return cost_us({physics_of(machine, Costs::second, factors), cell.shape}, cell.collective,
                   choice, cell.bytes);
  };
  const auto changed_cells = [&](const Dataset& dataset) {
    const Tuning tuning =
        decide(bundled_model(), dataset, TuningOptions{{16, {192}}}.at(Level::fast));
    int changed = 0;
    for (Bytes bytes = 8; bytes <= 2 * MiB; bytes *= 2) {
      const Cell cell{Collective::allreduce, {16 * 192, 16}, bytes};
      const Decision decision = tuning.decision_for(cell.collective, cell.shape.ranks, bytes);
      if (decision.origin != Origin::predicted) continue;
      ++changed;
      CHECK(truth(cell, decision.choice) < 1.05 * truth(cell, default_choice(machine, cell)));
    }
    return changed;
  };
  CHECK(changed_cells(allreduce_on(machine, {1, 2, 4}, 192, truth)) > 0);
  CHECK(changed_cells(allreduce_on(machine, {1, 2}, 192, truth)) == 0);
  CHECK(changed_cells(
            allreduce_on(machine, {1, 2, 4}, 192, [&](const Cell& cell, const Choice& choice) {
              return truth(cell, cell.shape.nodes == 4 ? default_choice(machine, cell) : choice);
            })) == 0);
}

TEST_CASE("gains are doubtful up to where those that were tried stop losing") {
  std::vector<TriedPrediction> tried{{0.08, -0.05}, {0.15, -0.02}};
  for (int i = 2; i < 10; ++i) tried.push_back({0.1 * i, 0.07 * i});
  const Claims claims = claims_from(tried, 0.7).value();
  CHECK((claims.at_least(0.14) < 0 && claims.at_least(0.2) > 0));
  tried.push_back({2, -0.5});
  CHECK(claims_from(tried, 0.7).value().at_least(3) < 0);
  tried.resize(policy::least_tried_predictions - 1);
  CHECK_FALSE(claims_from(tried, 0.7));
}

TEST_CASE("no confident rule has a loss in the interval of its range") {
  CHECK(holds([] {
    std::vector<Evidence> sizes(static_cast<size_t>(any_int(1, 20)));
    for (Evidence& size : sizes) {
      for (int id = any_int(1, 4); id <= 3; ++id)
        size.admissible[Choice::tuned(id)] = {
            .gain = any_number(0.05, 0.6), .wins = true, .below = any_number(0, 0.6)};
    }
    const std::vector<Choice> choices = smooth_without_losses(sizes);
    double low = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (choices[i].is_default()) continue;
      low += sizes[i].admissible.at(choices[i]).low();
      if (i + 1 == sizes.size() || choices[i + 1] != choices[i])
        RC_ASSERT(std::exchange(low, 0) >= 0);
    }
  }));
}

TEST_CASE("from inferred curves, the predicted threshold is the one whose worst loss is least") {
  const auto safest = [](const std::vector<Bytes>& crossovers) {
    std::vector<Dataset> logs;
    for (const Bytes crossover : crossovers) {
      Dataset& log = logs.emplace_back(Dataset{rehearsal_machine()});
      for (Bytes bytes = 2 * KiB; bytes <= MiB; bytes *= 2) {
        for (const Protocol protocol : {Protocol::eager, Protocol::rendezvous}) {
          const auto time =
              static_cast<double>(protocol == Protocol::eager ? 2 * bytes : bytes + crossover);
          log.protocols.push_back({Path::inter, Send::blocking, protocol, bytes, time, 1, 0,
                                   256 * KiB, std::nullopt, Origin::inferred});
        }
      }
    }
    std::vector<const Dataset*> all;
    for (const auto& log : logs) all.push_back(&log);
    return train_threshold_model({}, all, 0).safest.value().bytes;
  };
  CHECK(safest({4 * KiB, 4 * KiB, 50 * KiB}) == 64 * KiB);
  CHECK(safest({4 * KiB, 4 * KiB}) == policy::least_inferred_threshold);
  CHECK(safest({4 * KiB, 200 * KiB}) == 128 * KiB);
}

}  // namespace hatmpi
