#include "assess/comparison.hpp"

#include <array>
#include <cmath>

#include "dataset/statistics.hpp"

namespace hatmpi {

Comparison::Comparison(const std::vector<Sample>& samples) {
  std::array<std::vector<double>, 2> times;
  std::array<std::vector<double>, 2> controls;
  for (const auto& sample : samples) {
    times.at(sample.with_bundle ? 1 : 0).push_back(sample.log_time);
    controls.at(sample.with_bundle ? 1 : 0).push_back(sample.log_control);
  }
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (size_t side = 0; side < 2; ++side) {
    for (size_t i = 0; i < times.at(side).size(); ++i) {
      const double x = controls.at(side)[i] - mean(controls.at(side));
      const double y = times.at(side)[i] - mean(times.at(side));
      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
  }
  const bool controlled = xx > 1e-12 && samples.size() >= 6;
  const double slope = controlled ? xy / xx : 0;
  const double control_gap = mean(controls[0]) - mean(controls[1]);
  log_speedup_ = mean(times[0]) - mean(times[1]) - slope * control_gap;
  degrees_of_freedom_ = static_cast<double>(samples.size()) - (controlled ? 3 : 2);
  const double variance = std::max(yy - slope * xy, 0.0) / degrees_of_freedom_;
  const double leverage = 1 / static_cast<double>(times[0].size()) +
                          1 / static_cast<double>(times[1].size()) +
                          (controlled ? control_gap * control_gap / xx : 0);
  error_ = std::sqrt(variance * leverage);
}

double Comparison::speedup() const { return std::exp(log_speedup_); }
double Comparison::low(double tail) const {
  return std::exp(log_speedup_ - t_critical(degrees_of_freedom_, tail) * error_);
}
double Comparison::high(double tail) const {
  return std::exp(log_speedup_ + t_critical(degrees_of_freedom_, tail) * error_);
}

}  // namespace hatmpi
