// For benchmarks/rehearsal.py: runs one scenario on the rehearsal cluster for 2,048 ranks, and
// prints a line of JSON per seed.
//
//   rehearse MODEL RECORDING verify|sift|tune|whole SPEEDUP ONE_RULE_SPEEDUP BUDGET FIRST SEEDS
//            [RANKS_PER_NODE]
//
// With a SPEEDUP of 0 the algorithms take their recorded times. Otherwise each is that much faster
// than the default, except in one rule picked by the seed. `verify` and `sift` start from the
// bundle that emit makes of the recording: the first judges it, and the second withdraws from it as
// `tune` does. `whole` is a `tune` with the threshold stage, for 1,024 ranks, or for four nodes of
// 192 cores with those layouts. A BUDGET of 0 is none.
#include <cmath>
#include <iostream>

#include "bundle/bundle.hpp"
#include "dataset/dataset_file.hpp"
#include "machine/site_defaults.hpp"
#include "model/model_file.hpp"
#include "numerics/statistics.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "workflow/tune.hpp"

namespace hatmpi {
namespace {

bool covers(const Change& rule, const Cell& cell) {
  return rule.collective == cell.collective && rule.min_ranks <= cell.shape.ranks &&
         cell.shape.ranks <= rule.max_ranks && rule.from_bytes <= cell.bytes &&
         cell.bytes < rule.to_bytes;
}

// The mean over the rules' checks, as verification takes it.
double true_speedup(const Tuning& tuning, const Truth& truth) {
  std::vector<double> gains;
  for (const auto& trial : plan_verification(tuning, tuning.layout, {}).trials) {
    for (const auto& check :
         trial.change.kind == ChangeKind::rule ? trial.checks : std::vector<Check>{}) {
      if (!check.must_gain()) continue;
      std::vector<double> by_size;
      for (const Bytes bytes : check.sizes) {
        const Cell cell{trial.change.collective, Shape::packed(check.ranks, check.ranks_per_node),
                        bytes};
        const Choice runs =
            after_fallbacks(cell.collective, trial.change.choice, check.ranks, bytes);
        by_size.push_back(
            std::log(truth(cell, tuned_default(tuning.machine, cell)) / truth(cell, runs)));
      }
      gains.push_back(mean(by_size));
    }
  }
  return gains.empty() ? 1 : std::exp(mean(gains));
}

// The mean over every size and rank count that a run without a budget looks at, ruled or not.
double speedup_of_all_calls(const Tuning& tuning, const Truth& truth) {
  std::vector<double> gains;
  for (const auto& sweep : plan_sweeps(tuning.machine, tuning.layout, {}, {})) {
    for (const auto& query : sweep.cells) {
      const auto& [collective, shape, bytes] = query.cell;
      const Choice usual = tuned_default(tuning.machine, query.cell);
      const Choice ruled = tuning.decision_for(collective, shape.ranks, bytes).choice;
      const Choice runs =
          ruled.is_default() ? usual : after_fallbacks(collective, ruled, shape.ranks, bytes);
      gains.push_back(std::log(truth(query.cell, usual) / truth(query.cell, runs)));
    }
  }
  return std::exp(mean(gains));
}

class Rehearsal {
 public:
  explicit Rehearsal(const Strings& arguments)
      : model_(load_model(arguments.at(1))),
        recording_(load_dataset(arguments.at(2))),
        recorded_(recorded_truth(recording_)),
        mode_(arguments.at(3)),
        speedup_(std::stod(arguments.at(4))),
        one_rule_speedup_(std::stod(arguments.at(5))),
        budget_(std::stod(arguments.at(6)) > 0 ? std::stod(arguments.at(6)) : no_deadline) {
    machine_.cpu.cores = 42;
    machine_.fabric.ports = 2;
    machine_.stack.components = {"coll_libnbc"};
    recording_.machine = machine_;
    options_.thresholds.enabled = mode_ == "whole";
    if (mode_ == "whole") options_.layout = {32, {32}};
    if (arguments.size() > 9) {
      machine_.cpu.cores = 192;
      options_.layout = {4, parse_densities(arguments[9]).value()};
    }
    options_.rules.level = Level::fast;
    options_.collectives = usual_collectives();
    emitted_ = decide(model_, recording_, options_);
    for (const auto& [change, obstacle] : plan_verification(emitted_, options_.layout, {}).untimed)
      withdraw(emitted_, change, Reason::not_verified);
  }

  Document run(unsigned seed) {
    // A rule that names the default's own algorithm at some sizes cannot lose there.
    auto trials = plan_verification(emitted_, options_.layout, {}).trials;
    std::erase_if(trials, [&](const Trial& trial) {
      return trial.change.kind != ChangeKind::rule || !always_differs(trial);
    });
    const Change odd = trials.empty() ? Change{} : trials[seed % trials.size()].change;
    const Truth truth =
        speedup_ == 0 ? recorded_
                      : planted_truth(recorded_, machine_, [&](const Cell& cell, const Choice&) {
                          return covers(odd, cell) ? one_rule_speedup_ : speedup_;
                        });
    const Site site = rehearsal_site(machine_, {truth, {}, 10}, seed, budget_);
    const TemporaryFolder scratch;
    Manifest manifest{emitted_, scratch.path() / "bundle"};
    const double start = now_seconds();
    Verdict verdict;
    try {
      verdict = judge(site, manifest);
    } catch (const RunError& error) {
      // Among so many launches, three in a row can fail.
      verdict.faults = {error.what()};
    }
    const Tuning& tuning = manifest.tuning;
    return {
        {"status", name_of(verdict.status())},
        {"passes", verdict.passes()},
        {"changes", changes_in(tuning).size()},
        {"odd_rule_kept",
         tuning.decision_for(odd.collective, odd.min_ranks, odd.from_bytes).choice == odd.choice},
        {"true_speedup", true_speedup(tuning, truth)},
        {"speedup_of_all_calls", speedup_of_all_calls(tuning, truth)},
        {"threshold_set", tuning.thresholds.live},
        {"settings", tuning.settings().size()},
        {"timed_speedup", verdict.timings.overall ? verdict.timings.overall->speedup() : 1},
        {"cluster_seconds", site.now()},
        {"seconds", now_seconds() - start}};
  }

 private:
  bool always_differs(const Trial& trial) const {
    const Check& check = trial.checks[0];
    return std::none_of(check.sizes.begin(), check.sizes.end(), [&](Bytes bytes) {
      const Cell cell{trial.change.collective, Shape::packed(check.ranks, check.ranks_per_node),
                      bytes};
      return after_fallbacks(cell.collective, trial.change.choice, check.ranks, bytes) ==
             tuned_default(machine_, cell);
    });
  }

  Verdict judge(const Site& site, Manifest& manifest) const {
    if (mode_ == "verify") {
      write_bundle(manifest, manifest.home);
      return verify_bundle(site, manifest, {options_.layout});
    }
    if (mode_ == "sift")
      return verify_and_withdraw(site, manifest, {options_.layout}, [](const Withdrawal&) {})
          .verdict;
    TuneOptions tuning;
    tuning.campaign.tuning = options_;
    tuning.campaign.plan.threshold = tuning.campaign.plan.settings = mode_ == "whole";
    tuning.bundle.out = manifest.home;
    tuning.dataset = manifest.home.string() + ".dataset";
    const TuneResult result = tune(site, model_, tuning);
    manifest = result.manifest.densest();
    return result.verdict;
  }

  Model model_;
  Dataset recording_;
  Truth recorded_;
  std::string mode_;
  double speedup_;
  double one_rule_speedup_;
  double budget_;
  Machine machine_ = rehearsal_machine();
  TuningOptions options_{{49, {42}}};
  Tuning emitted_;
};

}  // namespace
}  // namespace hatmpi

int main(int argc, char** argv) try {
  const hatmpi::Strings arguments(argv, argv + argc);
  hatmpi::set_verbosity(hatmpi::Verbosity::errors);
  hatmpi::Rehearsal rehearsal(arguments);
  const int first = std::stoi(arguments.at(7));
  for (int seed = first; seed < first + std::stoi(arguments.at(8)); ++seed)
    std::cout << hatmpi::to_json(rehearsal.run(seed), -1);
} catch (const std::exception& error) {
  hatmpi::log_error(error.what());
  return 1;
}
