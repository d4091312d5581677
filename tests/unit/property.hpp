#pragma once

#include <rapidcheck.h>

#include <cstdlib>
#include <iostream>

namespace hatmpi {

// The seed is fixed, so that a run can be repeated. RC_PARAMS="seed=N" tries another.
template <typename Property>
bool holds(const Property& property) {
  ::setenv("RC_PARAMS", "seed=1", 0);
  const auto result = rc::detail::checkTestable(property);
  const bool passed = result.template is<rc::detail::SuccessResult>();
  if (!passed) rc::detail::printResultMessage(result, std::cerr);
  return passed;
}

// From `low` up to but not `high`, over the whole range from the first case on.
inline int any_int(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high));
}
inline double any_number(double low, double high) {
  return low + (high - low) * any_int(0, 1001) / 1000;
}

}  // namespace hatmpi
