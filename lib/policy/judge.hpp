#pragma once

#include "numerics/comparison.hpp"
#include "policy/policy.hpp"

namespace hatmpi {

// What an arm's launches show against the baseline's.
struct Judgement {
  bool gains = false;
  // The estimate is a loss, however uncertain.
  bool seems_slow = false;
  // It seems slow, and noise is an unlikely cause.
  bool is_suspect = false;
  // The interval shows a loss, however small.
  bool is_slower = false;
  // No large loss is left that more launches could reveal.
  bool rules_out_loss = false;

  bool loses() const { return seems_slow && is_slower; }
};

// The chance of a false alarm is shared among all the `comparisons` that are looked at together.
Judgement judge(const Comparison& comparison, const policy::Standard& standard,
                size_t comparisons = 1);

}  // namespace hatmpi
