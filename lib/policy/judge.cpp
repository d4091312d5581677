#include "policy/judge.hpp"

namespace hatmpi {

Judgement judge(const Comparison& comparison, const policy::Standard& standard,
                size_t comparisons) {
  const auto& [gain, loss] = standard;
  const bool seems_slow = comparison.speedup() < loss.estimate;
  return {
      .gains =
          comparison.speedup() > gain.estimate && comparison.low(gain.error_chance) > gain.interval,
      .seems_slow = seems_slow,
      .is_suspect = seems_slow && comparison.high(policy::suspicion_error_chance) < 1,
      .is_slower =
          comparison.high(loss.error_chance / static_cast<double>(comparisons)) < loss.interval,
      .rules_out_loss = comparison.low(policy::ruling_out_error_chance) > policy::feared_speedup};
}

}  // namespace hatmpi
