#include "dataset/dataset_file.hpp"
#include "decide/changes.hpp"
#include "decide/decide.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/algorithm_cost.hpp"
#include "rehearsal/cluster.hpp"
#include "search/search.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

// For as long as it lives, Alltoall is a collective without a cost model.
class WithoutCosts {
 public:
  WithoutCosts()
      : facts_(const_cast<CollectiveFacts&>(facts_of(Collective::alltoall))), whole_(facts_) {
    for (auto& algorithm : facts_.algorithms) algorithm.cost = nullptr;
  }
  ~WithoutCosts() { facts_ = whole_; }

 private:
  CollectiveFacts& facts_;
  CollectiveFacts whole_;
};

class PairwiseWins : public Measurer {
 public:
  std::vector<Measurement> measure(const Batch& batch) override {
    std::vector<Measurement> rows{{batch.cell, {}, 10}};
    for (const auto& choice : batch.choices) {
      if (!choice.is_default()) rows.push_back({batch.cell, choice, choice == winner ? 2.0 : 10.0});
    }
    return rows;
  }
  bool offers(const Cell& /*cell*/, const Choice& /*choice*/) const override { return true; }
  bool includes_default() const override { return true; }

  const Choice winner = Choice::tuned(Collective::alltoall, "pairwise");
};

}  // namespace

TEST_CASE("every collective's file is complete, and names only algorithms that it has") {
  for (const auto& name : names_of<Collective>()) {
    INFO(name);
    const Collective collective = from_name<Collective>(name).value();
    const CollectiveFacts& facts = facts_of(collective);
    std::vector<int> named;
    for (size_t i = 0; i < facts.algorithms.size(); ++i) {
      const Algorithm& algorithm = facts.algorithms[i];
      CHECK(algorithm.id == static_cast<int>(i) + 1);
      if (algorithm.fallback.when != nullptr) named.push_back(algorithm.fallback.to);
      if (algorithm.variant_of) named.push_back(*algorithm.variant_of);
    }
    CHECK(facts.builtin.contains(2) == is_tunable(collective));
    for (const auto& [ranks, sizes] : facts.builtin) {
      CHECK(sizes.contains(0));
      for (const auto& entry : sizes) named.push_back(entry.second);
    }
    for (const int id : named) {
      REQUIRE(find_algorithm(collective, id) != nullptr);
      CHECK(!find_algorithm(collective, id)->symbol.empty());
    }
  }
}

TEST_CASE("every parameter survives a dataset and a rule") {
  for (const auto& facts : parameter_table) {
    CHECK(&facts_of(facts.parameter) == &facts);
    const Choice choice = Choice::tuned(Collective::reduce, "chain").with(facts.parameter, 24);
    const std::vector<Measurement> rows{{{Collective::reduce, {2, 1}, 64}, choice, 1}};
    CHECK(parse_measurements(measurements_header() + measurement_lines(rows), "f").at(0).choice ==
          choice);
    CHECK(choice_of(Collective::reduce, rule_for(Collective::reduce, choice)) == choice);
    CHECK(has_text(describe(Collective::reduce, choice), "24"));
  }
}

TEST_CASE("a collective without a cost model is measured, and never predicted") {
  const Model textbook;
  const Machine machine = rehearsal_machine();
  const TuningOptions options{
      {4, {32}}, {Trust::all, {}, Level::fast}, {.enabled = false}, {Collective::alltoall}};
  REQUIRE(decide(textbook, {machine}, options).changes_anything());

  const WithoutCosts unpriced;
  const Tuning unmeasured = decide(textbook, {machine}, options);
  CHECK_FALSE(unmeasured.changes_anything());
  CHECK(unmeasured.decision_for(Collective::alltoall, 64, 256).reason == Reason::not_measured);
  Dataset dataset{machine};
  Posterior posterior(textbook, machine, {});
  PairwiseWins measurer;
  search(posterior, measurer,
         plan_sweeps(machine, options.layout, {{Collective::alltoall}, 1, 1024, {64}}, {}),
         {.save = [&](const auto& rows) { append(dataset.measurements, rows); }});
  CHECK_FALSE(can_teach(dataset));
  const Tuning tuning = decide(textbook, dataset, options);
  CHECK(tuning.decision_for(Collective::alltoall, 64, 256).choice == measurer.winner);
  for_each_decision(tuning, [](Collective, const RankBlock& block, size_t i) {
    CHECK(block.sizes[i].origin != Origin::predicted);
  });
}

}  // namespace hatmpi
