#pragma once

#include <map>

#include "numerics/comparison.hpp"
#include "verify/checks.hpp"

// What the timings of a verification show. Nothing here launches or keeps time.
namespace hatmpi {

enum class CheckOutcome {
  passes,
  // No loss is suggested, but none is ruled out.
  imprecise,
  // It seems to lose, which is not yet certain.
  suspect,
  loses,
};

struct CheckResult {
  Check check;
  Comparison comparison;
  CheckOutcome outcome = CheckOutcome::passes;

  bool is_loss() const { return outcome == CheckOutcome::loses && check.must_not_lose(); }
};

// A check's samples, by launch.
using Samples = std::map<int, Sample>;

// Without the bundle.
double usual_log_time(const Samples& samples);
// Every check needs two samples with the bundle and two without.
std::vector<CheckResult> judge_checks(const std::vector<Check>& checks,
                                      const std::vector<Samples>& samples);
// The run time of each program, as far as the times of its calls tell.
std::map<std::string, Comparison> compare_programs(const std::vector<CheckResult>& results,
                                                   const std::vector<Samples>& samples);
// The mean of the programs or, without any, of the checks that must gain. Nothing without either.
// `without_losses` leaves out changes with a certain loss, as for a bundle that will not have them.
std::optional<Comparison> compare_overall(const std::vector<CheckResult>& results,
                                          const std::vector<Samples>& samples, bool without_losses);

bool shows_gain(const Comparison& overall);
// Its 95% interval lies below 1.
bool shows_loss(const Comparison& comparison);
// Whether further launches are unlikely to change either answer.
bool is_settled(const Comparison& overall);
// Nothing when the estimate itself is no gain.
std::optional<int> launches_to_show_gain(const Comparison& overall);

}  // namespace hatmpi
