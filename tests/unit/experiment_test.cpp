// The loop and the judge that all experiments share.
#include "measure/experiment.hpp"

#include "policy/judge.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

// Each letter is an arm whose launch takes five seconds. The launches of X fail.
struct Letters : Workload {
  Letters(std::string arms, int count, double budget = no_deadline)
      : letters(std::move(arms)),
        rounds(count),
        site(rehearsal_site(rehearsal_machine(), {.noise = no_noise}, 1, budget)) {
    set_verbosity(Verbosity::errors);
  }

  std::vector<Arm> open_arms(int round) override {
    std::vector<Arm> arms;
    for (const char letter : round < rounds ? letters : "")
      arms.push_back({{letter}, arms.empty()});
    return arms;
  }
  void run(const Arm& arm) override {
    launch(site, site.job(1, 2), arm);
    history += arm.label;
    if (arm.label == "X") throw JobFailure("it died", false);
  }
  void give_up(const Arm& /*arm*/, const JobFailure& /*failure*/) override { history += "!"; }

  std::string letters;
  int rounds;
  Site site;
  std::string history;
};

std::string history_of(Letters workload, double seconds_to_keep = 0) {
  const bool had_time = run_experiment(workload, workload.site, seconds_to_keep);
  return workload.history + (had_time ? "" : "...");
}

}  // namespace

TEST_CASE("arms run in turns from either end, and one that keeps failing is given up") {
  CHECK(history_of({"0ab", 3}) == "0abba00ab");
  CHECK(history_of({"0Xa", 1}) == "0XXX!a");
}

TEST_CASE("with little time the last arms wait, and no launch starts that cannot end") {
  CHECK(history_of({"0abcd", 3, 47}) == "0abba00ab");
  CHECK(history_of({"0a", 9, 33}) == "0aa00a...");
  CHECK(history_of({"0a", 9, 33}, 100) == "0aa0...");
}

TEST_CASE("a program's verdict agrees with the interval that is printed beside it") {
  CHECK(holds([] {
    const double gain = any_number(-0.2, 0.2);
    std::vector<Sample> samples;
    for (int run = any_int(4, 12); run > 0; --run)
      samples.push_back({run % 2 == 0, any_number(-0.05, 0.05) - (run % 2 == 0 ? gain : 0)});
    const Comparison runs(samples);
    const Judgement found = judge(runs, policy::whole_program);
    RC_ASSERT(found.gains == (runs.low() > 1) && found.is_slower == (runs.high() < 1));
    RC_ASSERT(!judge(runs, policy::whole_program, 10).loses() || found.loses());
  }));
}

}  // namespace hatmpi
