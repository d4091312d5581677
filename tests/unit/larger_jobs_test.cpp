// What the model may claim beyond its data, and how small jobs stand for large ones.
#include <cmath>

#include "bundle/routing.hpp"
#include "decide/candidates.hpp"
#include "machine/site_defaults.hpp"
#include "model/model_file.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "workflow/tune.hpp"

namespace hatmpi {
namespace {

Machine nodes_of(const std::string& processor) {
  Machine machine = rehearsal_machine();
  machine.site = "site";
  machine.cpu.model = processor;
  return machine;
}

Cell on_nodes(Collective collective, int nodes, int per_node, Bytes bytes = KiB) {
  return {collective, {nodes * per_node, nodes}, bytes};
}

Model textbook_model() {
  Model model;
  model.collectives[FabricKind::infiniband].learners = {Learner{}};
  return model;
}

// Open MPI 5, with invented times that follow the cost model.
struct HanCluster {
  Machine machine = rehearsal_machine();
  LogFactors factors{};
  int per_node;

  explicit HanCluster(double slowdown_between_nodes, int ranks_per_node = 32)
      : per_node(ranks_per_node) {
    machine.cpu.cores = per_node;
    machine.stack.openmpi = "5.0.8";
    machine.stack.coll = {"han", "tuned"};
    factors.at(static_cast<size_t>(Constant::han_between_nodes)) = std::log(slowdown_between_nodes);
  }

  double time_of(const Cell& cell, const Choice& choice) const {
    return cost_us({physics_of(machine, Costs::second, factors), cell.shape}, cell.collective,
                   choice.is_default() ? default_choice(machine, cell) : choice, cell.bytes);
  }

  std::vector<Cell> cells_on(const std::vector<int>& node_counts) const {
    std::vector<Cell> cells;
    for (const int nodes : node_counts) {
      for (Bytes bytes = 8; bytes <= MiB; bytes *= 4)
        cells.push_back(on_nodes(Collective::allreduce, nodes, per_node, bytes));
    }
    return cells;
  }

  Dataset measured_on(const std::vector<int>& node_counts) const {
    Dataset dataset{machine};
    for (const Cell& cell : cells_on(node_counts)) {
      for (const Choice& choice : measurable_choices(machine, cell))
        dataset.measurements.push_back({cell, choice, time_of(cell, choice)});
    }
    return dataset;
  }
};

}  // namespace

TEST_CASE("a site's experience unlocks nothing for its other nodes, or beyond its own jobs") {
  Experience seen;
  seen.include(nodes_of("EPYC"), on_nodes(Collective::bcast, 2, 32));
  Machine elsewhere = nodes_of("POWER9");
  elsewhere.site = "elsewhere";
  seen.include(elsewhere, on_nodes(Collective::bcast, 500, 42));
  const auto reason = [&](const char* processor, int nodes, int per_node) {
    return seen.reason_to_distrust(nodes_of(processor),
                                   on_nodes(Collective::bcast, nodes, per_node));
  };
  CHECK(reason("EPYC", 8, 32) == Reason::none);
  CHECK(reason("Xeon", 2, 24) == Reason::not_validated);
  CHECK(reason("EPYC", 9, 32) == Reason::unfamiliar_shape);
  seen.carries_over = true;
  CHECK(reason("Xeon", 100, 42) == Reason::none);
  CHECK(reason("Xeon", 2, 43) == Reason::unfamiliar_shape);
}

TEST_CASE("clear physics counts for denser nodes only up to a limit, or once they were measured") {
  Experience seen{.clear_physics_carries_over = true};
  seen.include(nodes_of("POWER9"), on_nodes(Collective::allreduce, 256, 8));
  const auto admits = [&](Collective collective, int nodes, int per_node) {
    return seen.admits_clear_physics(nodes_of("EPYC"), on_nodes(collective, nodes, per_node));
  };
  CHECK(admits(Collective::allreduce, 16, 64));
  CHECK_FALSE(admits(Collective::allreduce, 16, 65));
  CHECK(admits(Collective::alltoall, 16, 128));
  CHECK_FALSE(admits(Collective::alltoall, 16, 192));
  seen.include(nodes_of("EPYC"), on_nodes(Collective::allreduce, 2, 192));
  CHECK(admits(Collective::allreduce, 1000, 192));
  CHECK_FALSE(admits(Collective::allreduce, 1025, 192));
  seen.clear_physics_carries_over = false;
  CHECK_FALSE(admits(Collective::allreduce, 16, 8));
}

TEST_CASE("a clear gain is never more than the cost model's own") {
  CHECK(holds([] {
    const Machine machine = rehearsal_machine();
    const Cell cell = on_nodes(Collective::alltoall, any_int(2, 200), any_int(1, 128),
                               Bytes{1} << any_int(0, 20));
    const Choice all_at_once = Choice::tuned(cell.collective, "linear");
    const Choice in_pairs = Choice::tuned(cell.collective, "pairwise");
    const Physics physics = physics_of(machine, Costs::second);
    const auto cost = [&](const Choice& choice) {
      return cost_us({physics, cell.shape}, cell.collective, choice, cell.bytes);
    };
    RC_ASSERT(Learner{}.clear_gain(machine, cell, in_pairs, all_at_once) <
              std::log(cost(all_at_once) / cost(in_pairs)));
  }));
}

TEST_CASE("constants fitted to four nodes give han's time on a thousand") {
  const HanCluster cluster(4);
  const Choice doubling = Choice::tuned(Collective::allreduce, "recursive_doubling");
  const Model model = textbook_model();
  Posterior posterior(model, cluster.machine, cluster.measured_on({2, 4}).measurements);
  const Cell large = on_nodes(Collective::allreduce, 1024, 32, 8);
  const auto error = [&] {
    const auto means = posterior.predict({{large, {Choice{}, doubling}}})[0].log_times.means;
    return std::abs(means[0] - means[1] -
                    std::log(cluster.time_of(large, {}) / cluster.time_of(large, doubling)));
  };
  CHECK(error() > 0.5);
  posterior.prepare_for(1024);
  CHECK(error() < 0.15);
}

TEST_CASE("two nodes under han earn rules for hundreds, which take just those calls from it") {
  const Model model = load_model(HATMPI_SOURCE_DIR "/data/model");
  const auto changed_cells = [&](const HanCluster& cluster, const std::vector<int>& measured) {
    const Tuning tuning = decide(model, cluster.measured_on(measured), {{256, {cluster.per_node}}});
    const HanRules handed_over = han_rules(tuning);
    int changed = 0;
    for (const Cell& cell : cluster.cells_on({16, 64, 256})) {
      INFO(cell.shape.nodes << " nodes, " << cell.bytes << " bytes");
      const Decision decision = tuning.decision_for(cell.collective, cell.shape.ranks, cell.bytes);
      const bool stays = decision.choice.is_default();
      CHECK(handed_to(handed_over, cell) == (stays ? Component::han : Component::tuned));
      if (stays) continue;
      ++changed;
      CHECK(decision.origin == Origin::predicted);
      CHECK(cluster.time_of(cell, decision.choice) < cluster.time_of(cell, {}));
    }
    return changed;
  };
  CHECK(changed_cells(HanCluster(2), {1, 2}) >= 14);
  CHECK(changed_cells(HanCluster(4, 128), {1, 2}) > 0);
  CHECK(changed_cells(HanCluster(0.5), {1, 2}) == 0);
  CHECK(changed_cells(HanCluster(4), {1}) == 0);
}

TEST_CASE("no rule builds a collective on han's Reduce") {
  Machine machine = HanCluster(1).machine;
  const auto may_write = [&](Collective collective, const char* algorithm, int nodes) {
    return is_eligible(machine, on_nodes(collective, nodes, 32),
                       Choice::tuned(collective, algorithm), all_assumptions);
  };
  CHECK_FALSE(may_write(Collective::allreduce, "nonoverlapping", 2));
  CHECK_FALSE(may_write(Collective::reduce_scatter_block, "basic_linear", 2));
  CHECK(may_write(Collective::allreduce, "basic_linear", 2));
  CHECK(may_write(Collective::allgatherv, "gatherv_bcast", 2));
  CHECK(may_write(Collective::allreduce, "nonoverlapping", 1));
  machine.stack.coll = {"tuned"};
  CHECK(may_write(Collective::allreduce, "nonoverlapping", 2));
}

TEST_CASE(
    "tune on a few nodes writes predicted rules for the rest, and says that they are untimed") {
  set_verbosity(Verbosity::errors);
  const Machine machine = rehearsal_machine();
  Scenario scenario{planted_truth(textbook_time, machine,
                                  [](const Cell& cell, const Choice& choice) {
                                    return choice == Choice::tuned(cell.collective, "pairwise") ? 3
                                                                                                : 1;
                                  }),
                    no_noise};
  CampaignRequest request{{{16, {8}}}};
  request.tuning.options.rules.level = Level::fast;
  Allocation allocation;
  allocation.nodes = 2;
  Campaign campaign = request.fitted_to(allocation).resolve({});
  CHECK(campaign.tuning.layout.nodes == 2);
  campaign.plan = {.collectives = {Collective::alltoall},
                   .min_bytes = 4 * KiB,
                   .max_bytes = 16 * KiB,
                   .threshold = false};
  const TemporaryFolder scratch;
  const TuneResult result = tune(rehearsal_site(machine, scenario, 1), textbook_model(),
                                 {campaign, {.out = scratch.path() / "b"}, scratch.path() / "d"});
  const Tuning tuning = load_manifest(scratch.path() / "b").tuning;
  CHECK(layout_of(result.measured.dataset)->nodes == 2);
  CHECK(tuning.layout.nodes == 16);
  CHECK(tuning.decision_for(Collective::alltoall, 16, 8 * KiB).origin == Origin::measured);
  const Decision larger = tuning.decision_for(Collective::alltoall, 64, 8 * KiB);
  CHECK(larger.origin == Origin::predicted);
  CHECK(larger.interval.value().first < larger.speedup);
  CHECK(tuning.status == Status::inconclusive);
  CHECK(has_text(join(tuning.unsettled, " "), "more than 16 ranks are predicted from 2 nodes"));

  Manifest earlier = load_manifest(scratch.path() / "b");
  withdraw(earlier.tuning, {ChangeKind::rule, Collective::alltoall, larger.choice, 64, 64},
           Reason::not_verified);
  const TuneOptions again{
      campaign, {.out = scratch.path() / "c"}, scratch.path() / "d", 4, earlier};
  const Tuning kept =
      tune(rehearsal_site(machine, scenario, 2), textbook_model(), again).manifest.tuning;
  CHECK(has_text(join(kept.notes, " "), "were kept"));
  CHECK((changes_in(kept) == changes_in(earlier.tuning) && changes_in(kept) != changes_in(tuning)));
}

}  // namespace hatmpi
