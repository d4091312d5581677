#pragma once

#include <cstddef>
#include <vector>

namespace hatmpi {

// One launch's time for something, with or without the bundle.
struct Sample {
  bool with_bundle = false;
  double log_time = 0;
  // The log time of an operation that the bundle does not touch, from the same launch.
  double log_control = 0;
};

// The speed-up from a bundle. Launches differ by more than most gains do, and the control takes out
// the part of that which everything in a launch shares. What is left is compared by trimmed means
// (Yuen's test), so that a launch which something disturbed neither makes nor hides a difference.
class Comparison {
 public:
  // Needs two samples of each kind.
  explicit Comparison(const std::vector<Sample>& samples);

  double speedup() const;
  // The speed-up is below low(), or above high(), with this probability each.
  double low(double tail = 0.025) const;
  double high(double tail = 0.025) const;
  // About how many launches would put low(tail) above the bound, if the speed-up is as estimated.
  double launches_to_show(double bound, double tail) const;

 private:
  std::ptrdiff_t launches_;
  double log_speedup_ = 0;
  double error_ = 0;
  double degrees_of_freedom_ = 0;
};

}  // namespace hatmpi
