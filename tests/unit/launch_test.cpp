// Launching on many nodes, and what a site's own settings leave to a bundle.
#include "bundle/routing.hpp"
#include "decide/candidates.hpp"
#include "launch/launcher.hpp"
#include "machine/site_defaults.hpp"
#include "search/discards.hpp"
#include "search/plan.hpp"
#include "testing.hpp"

namespace hatmpi {

TEST_CASE("rank counts beyond a node fill whole nodes, but for the largest power of two") {
  std::vector<int> uneven = rank_counts({64, {112}}, 112);
  CHECK(std::erase_if(uneven, [](int ranks) { return ranks % 112 == 0; }) == 8);
  std::erase_if(uneven, [](int ranks) { return ranks < 112; });
  CHECK(uneven == std::vector{4096});
}

TEST_CASE("a sparse layout gets the same cores per rank from mpirun and from srun") {
  const NodeCores cores{128, 2, 2};
  CHECK((cores.per_rank(8) == 16 && cores.per_rank(128) == 1 && cores.per_rank(3) == 32));
  const JobSize size{1, 8, false, true, cores.per_rank(8), cores.cpus_per_core};
  Launcher launcher;
  launcher.allocation.cpus_per_node = 256;
  CHECK(contains(launcher.command(size, {"a"}).words, "ppr:8:node:PE=16"));
  launcher.extra_arguments = {"--map-by", "numa"};
  const Strings words = launcher.command(size, {"a"}).words;
  CHECK(std::count(words.begin(), words.end(), "--map-by") == 1);
  launcher.extra_arguments = {"--mapby", "numa", "--bindto=numa"};
  CHECK(join(launcher.command(size, {"a"}).words, " ") ==
        "mpirun -n 8 --mapby numa --bindto=numa a");
  launcher.program = LaunchProgram::srun;
  CHECK(contains(launcher.command(size, {"a"}).words, "--cpus-per-task=32"));
}

TEST_CASE("discarding every candidate between nodes is a hole, and on one rank count a warning") {
  const Choice ring = Choice::tuned(Collective::allreduce, "ring");
  const auto cell = [](int ranks, int nodes) {
    return Cell{Collective::allreduce, {ranks, nodes}, 64};
  };
  const std::vector<Failure> discarded{{cell(8, 2), ring, "han served the call instead"}};
  CHECK(sum_up_discards({{cell(4, 1), ring}, {cell(8, 2), {}}}, discarded).leave_a_hole);
  const Discards some = sum_up_discards({{cell(6, 2), ring}}, discarded);
  CHECK((!some.leave_a_hole && has_text(some.sentences.at(0), "on 8 ranks and 2 nodes")));
  CHECK(sum_up_discards({{cell(8, 2), ring}}, discarded).sentences.empty());
}

TEST_CASE("UCC keeps device buffers and the site's own scores") {
  Tuning tuning;
  auto& stack = tuning.machine.stack;
  stack.openmpi = "4.1.7";
  stack.coll = {"ucc", "tuned"};
  stack.ucc_collectives = {"allreduce", "bcast"};
  stack.ucc_tune = "bcast:0-4k:0#allreduce:cuda:inf";
  tuning.machine.gpu.count = 4;
  tuning.collectives[Collective::allreduce] = {
      {8, 8, {{0}, {64, Choice::tuned(Collective::allreduce, "ring"), Origin::measured}, {128}}}};
  CHECK(ucc_exclusions(tuning).empty());
  tuning.rules.level = Level::fast;
  CHECK(ucc_exclusions(tuning) == *stack.ucc_tune + "#allreduce:host:63-128:[8-8]:0");
  stack.ucc_tune = "allreduce:0-4k:0";
  CHECK((!can_steer_ucc(tuning.machine, Collective::allreduce) && ucc_exclusions(tuning).empty()));
  stack.ucc_tune.reset();
  stack.coll = {"tuned"};
  CHECK_FALSE(can_steer_ucc(tuning.machine, Collective::allreduce));
}

TEST_CASE("han is never asked to hand over an Allreduce on Open MPI 4.1") {
  Tuning tuning;
  tuning.layout = {2, {4}};
  tuning.machine.stack.coll = {"han", "tuned"};
  const Choice linear = Choice::tuned(1);
  tuning.collectives[Collective::allreduce] = {{8, 8, {{0, linear, Origin::measured}}}};
  for (const bool can : {false, true}) {
    tuning.machine.stack.openmpi = can ? "5.0.0" : "4.1.8";
    const Cell between_nodes{Collective::allreduce, {8, 2}, 64};
    CHECK(han_rules(tuning).empty() == !can);
    CHECK(is_eligible(tuning.machine, between_nodes, linear, {}) == can);
    CHECK(contains(measurable_choices(tuning.machine, between_nodes), linear) == can);
    CHECK(is_eligible(tuning.machine, {Collective::allreduce, {4, 1}, 64}, linear, {}));
  }
}

TEST_CASE("han is in charge of uneven nodes only where it takes them") {
  Machine machine;
  machine.stack.openmpi = "5.0.8";
  const auto in_charge = [&](Collective collective, int ranks) {
    return component_in_charge(machine, {collective, Shape::packed(ranks, 112), 64});
  };
  CHECK(in_charge(Collective::bcast, 224) == Component::han);
  CHECK(in_charge(Collective::bcast, 256) == Component::tuned);
  CHECK(in_charge(Collective::allreduce, 256) == Component::han);
}

}  // namespace hatmpi
