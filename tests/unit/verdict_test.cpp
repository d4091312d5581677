#include "verify/verdict.hpp"

#include <cmath>

#include "property.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

// Eight launches per check, whose log times scatter by up to `scatter`.
Verdict verdict_on(const std::vector<double>& speedups, double scatter) {
  constexpr std::array pattern{1.0, -1.0, 1.0, -1.0, 0.5, 0.5, -0.5, -0.5};
  std::vector<Check> checks;
  std::vector<Samples> samples;
  for (const double speedup : speedups) {
    checks.push_back({"a rule", "alltoall", 2, 2, {8}, Change{.from_bytes = std::ssize(checks)}});
    Samples& taken = samples.emplace_back();
    for (int launch = 0; launch < 8; ++launch) {
      const bool with_bundle = launch_has_bundle(launch);
      taken[launch] = {with_bundle,
                       scatter * pattern.at(launch) - (with_bundle ? std::log(speedup) : 0)};
    }
  }
  Verdict verdict;
  verdict.timings.results = judge_checks(checks, samples);
  verdict.timings.overall = compare_overall(verdict.timings.results, samples, false);
  verdict.timings.launches = 8;
  verdict.seconds_per_launch = 10;
  return verdict;
}

}  // namespace

TEST_CASE("a loss overall is a regression, though no single check is certain") {
  const Verdict verdict = verdict_on({0.76, 0.76, 0.76}, 0.15);
  REQUIRE(verdict.timings.results[0].outcome == CheckOutcome::suspect);
  CHECK_FALSE(verdict.passes());
  CHECK(has_text(verdict.text(), "LOSS"));
}

TEST_CASE("a gain that is not shown is inconclusive, with the launches that would show it") {
  const Verdict verdict = verdict_on({1.1}, 0.1);
  CHECK(verdict.status() == Status::inconclusive);
  CHECK(has_text(verdict.unsettled().at(0), "If that gain is real, --pairs"));
  CHECK(verdict_on({1.1}, 0.01).status() == Status::verified);
}

TEST_CASE("verified means a gain, with nothing untimed, doubted or seeming to lose") {
  CHECK(holds([] {
    std::vector<double> speedups(any_int(1, 6));
    for (double& speedup : speedups) speedup = any_number(0.8, 2);
    Verdict verdict = verdict_on(speedups, any_number(0, 0.1));
    if (any_int(0, 5) == 0) verdict.untimed.push_back({{}, static_cast<Obstacle>(any_int(0, 5))});
    if (any_int(0, 5) == 0) verdict.caveats.emplace_back("Other nodes.");
    if (any_int(0, 5) == 0) verdict.broken.push_back({});
    RC_ASSERT((verdict.status() == Status::inconclusive) == !verdict.unsettled().empty());
    if (verdict.status() != Status::verified) return;
    RC_ASSERT(verdict.untimed.empty() && verdict.caveats.empty() && verdict.broken.empty());
    RC_ASSERT(verdict.timings.overall->low() > 1);
    RC_ASSERT(*std::min_element(speedups.begin(), speedups.end()) > 0.949);
  }));
}

TEST_CASE(
    "swapping the sides inverts a comparison, and one wild launch in twenty hardly moves it") {
  CHECK(holds([] {
    std::vector<Sample> samples;
    std::vector<Sample> swapped;
    for (int launch = 0; launch < 20; ++launch) {
      const double luck = any_number(-0.3, 0.3);
      samples.push_back({launch_has_bundle(launch), luck + any_number(-0.02, 0.02), luck});
      swapped.push_back(samples.back());
      swapped.back().with_bundle = !swapped.back().with_bundle;
    }
    RC_ASSERT(std::abs(Comparison(samples).low() * Comparison(swapped).high() - 1) < 1e-9);
    samples.at(any_int(0, 20)).log_time += 3;
    RC_ASSERT(Comparison(samples).low() > 0.9 && Comparison(samples).high() < 1.1);
  }));
}

}  // namespace hatmpi
