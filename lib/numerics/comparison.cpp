#include "numerics/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

using Sides = std::array<std::vector<Sample>, 2>;

// Of each side's samples, this share at either end counts only as "far out".
constexpr double trimmed_share = 0.2;

// How the time follows the control: the median over pairs of launches of one kind (Theil and Sen).
std::optional<double> slope_in(const Sides& sides) {
  std::vector<double> slopes;
  for (const auto& side : sides) {
    for (size_t i = 0; i < side.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const double run = side[i].log_control - side[j].log_control;
        if (std::abs(run) > 1e-9) slopes.push_back((side[i].log_time - side[j].log_time) / run);
      }
    }
  }
  if (slopes.size() < 6) return std::nullopt;
  return std::clamp(median(slopes), 0.0, 1.5);
}

struct Trimmed {
  double centre = 0;
  // The winsorised sum of squares.
  double squares = 0;
  double count = 0;
};

Trimmed trimmed(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto cut = static_cast<std::ptrdiff_t>(trimmed_share * static_cast<double>(values.size()));
  const std::vector<double> middle(values.begin() + cut, values.end() - cut);
  for (double& value : values) value = std::clamp(value, middle.front(), middle.back());
  return {mean(middle),
          std::pow(standard_deviation(values), 2) * static_cast<double>(values.size() - 1),
          static_cast<double>(middle.size())};
}

}  // namespace

Comparison::Comparison(const std::vector<Sample>& samples) : launches_(std::ssize(samples)) {
  Sides sides;
  for (const auto& sample : samples) sides.at(sample.with_bundle ? 1 : 0).push_back(sample);
  const auto slope = slope_in(sides);
  std::array<Trimmed, 2> times;
  std::array<Trimmed, 2> controls;
  for (size_t side = 0; side < 2; ++side) {
    std::vector<double> adjusted;
    std::vector<double> control;
    for (const auto& sample : sides.at(side)) {
      adjusted.push_back(sample.log_time - slope.value_or(0) * sample.log_control);
      control.push_back(sample.log_control);
    }
    times.at(side) = trimmed(adjusted);
    controls.at(side) = trimmed(control);
  }
  log_speedup_ = times[0].centre - times[1].centre;
  degrees_of_freedom_ = times[0].count + times[1].count - (slope ? 3 : 2);
  double leverage = 1 / times[0].count + 1 / times[1].count;
  if (slope) {
    leverage += std::pow(controls[0].centre - controls[1].centre, 2) /
                std::max(controls[0].squares + controls[1].squares, 1e-12);
  }
  error_ = std::sqrt((times[0].squares + times[1].squares) / degrees_of_freedom_ * leverage);
}

double Comparison::speedup() const { return std::exp(log_speedup_); }
double Comparison::low(double tail) const {
  return std::exp(log_speedup_ - t_critical(degrees_of_freedom_, tail) * error_);
}
double Comparison::high(double tail) const {
  return std::exp(log_speedup_ + t_critical(degrees_of_freedom_, tail) * error_);
}

double Comparison::launches_to_show(double bound, double tail) const {
  // One standard error more, so that the chance of success is well above a half.
  const double margin = t_critical(std::max(degrees_of_freedom_, 30.0), tail) + 1;
  return static_cast<double>(launches_) *
         std::pow(margin * error_ / (log_speedup_ - std::log(bound)), 2);
}

}  // namespace hatmpi
