#include "decide/changes.hpp"

#include "dataset/verdicts_file.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "testing.hpp"
#include "verify/checks.hpp"

namespace hatmpi {
namespace {

Choice any_choice() { return choice_of(Collective::alltoall, {any_int(0, 3)}); }

Tuning any_tuning() {
  Tuning tuning{"any", rehearsal_machine(), {4, {32}}};
  auto& blocks = tuning.collectives[Collective::alltoall];
  for (int ranks = 2; ranks < 128; ranks = blocks.back().max_ranks + 1) {
    blocks.push_back({ranks, std::min(ranks + any_int(0, 60), 128)});
    for (Bytes from = 0; from < GiB; from = std::max<Bytes>(from, 4) << any_int(1, 12))
      blocks.back().sizes.push_back({from, any_choice(), Origin::measured, 1.5});
  }
  return tuning;
}

bool holds_at(const Change& rule, int ranks, Bytes bytes) {
  return rule.min_ranks <= ranks && ranks <= rule.max_ranks && rule.from_bytes <= bytes &&
         bytes < rule.to_bytes;
}

}  // namespace

TEST_CASE("a withdrawal takes its choice out of its range, and touches nothing else") {
  CHECK(holds([] {
    const Tuning before = any_tuning();
    const RankBlock block = *rc::gen::elementOf(before.collectives.at(Collective::alltoall));
    const Bytes from = Bytes{any_int(0, 4)} << any_int(0, 20);
    const Change rule{ChangeKind::rule,
                      Collective::alltoall,
                      Choice::tuned(any_int(1, 3)),
                      block.min_ranks,
                      block.max_ranks,
                      from,
                      from + (Bytes{1} << any_int(0, 24))};
    Tuning after = before;
    withdraw(after, rule, Reason::failed_verification);
    for (const int ranks :
         {block.min_ranks - 1, block.min_ranks, block.max_ranks, block.max_ranks + 1}) {
      for (const Bytes bytes : {Bytes{0}, from / 2, from, rule.to_bytes - 1, rule.to_bytes, GiB}) {
        const Choice was = before.decision_for(rule.collective, ranks, bytes).choice;
        const bool goes = was == rule.choice && holds_at(rule, ranks, bytes);
        RC_ASSERT(after.decision_for(rule.collective, ranks, bytes).choice ==
                  (goes ? Choice{} : was));
      }
    }
  }));
}

TEST_CASE("every size of every rule is either in a trial or reported as untimed") {
  CHECK(holds([] {
    const Tuning tuning = any_tuning();
    Plan plan;
    plan.max_bytes = Bytes{1} << any_int(0, 26);
    plan.max_memory = Bytes{1} << any_int(16, 38);
    const VerificationPlan planned = plan_verification(tuning, {any_int(1, 5), {32}}, plan);
    const int ranks = any_int(2, 129);
    const Bytes bytes = Bytes{any_int(2, 4)} << any_int(0, 28);
    int covering = 0;
    for (const auto& trial : planned.trials) {
      covering += holds_at(trial.change, ranks, bytes) ? 1 : 0;
      RC_ASSERT(trial.change.to_bytes <= 2 * plan.max_bytes);
      RC_ASSERT(!trial.checks.empty() && !trial.calls.empty());
      for (const auto& check : trial.checks) {
        for (const Bytes size : check.sizes) RC_ASSERT(holds_at(trial.change, check.ranks, size));
      }
    }
    for (const auto& untimed : planned.untimed)
      covering += holds_at(untimed.change, ranks, bytes) ? 1 : 0;
    RC_ASSERT(
        covering ==
        (tuning.decision_for(Collective::alltoall, ranks, bytes).choice.is_default() ? 0 : 1));
  }));
}

TEST_CASE("verdicts read back as written, also from a spreadsheet") {
  const TemporaryFolder dataset;
  const Change rule{
      ChangeKind::rule,
      Collective::allreduce,
      Choice::tuned(Collective::allreduce, "segmented_ring").with(Parameter::segment_bytes, 16384),
      8,
      15,
      0,
      4096};
  record_withdrawals(dataset.path(), {{rule, 0.8}});
  record_withdrawals(dataset.path(), {{{ChangeKind::threshold}, std::nullopt}, {rule, 0.7}});
  const auto written = load_withdrawals(dataset.path());
  REQUIRE(written.size() == 2);
  CHECK((written[0].change == rule && written[0].speedup == 0.8 && !written[1].speedup));
  replace_file(dataset.path() / verdicts_file,
               "Verdicts\r\nVerdict;Setting;Speedup\r\n\r\nSlower;Threshold;0,08\r\n");
  CHECK(load_withdrawals(dataset.path()).at(0).speedup == 0.08);
  replace_file(dataset.path() / verdicts_file, "setting,verdict\nthreshold,slowr\n");
  CHECK(
      has_text(input_error_of([&] { load_withdrawals(dataset.path()); }), "did you mean 'slower'"));
}

}  // namespace hatmpi
