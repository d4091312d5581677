#include "numerics/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hatmpi {

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double standard_deviation(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double relative_error_of_median(const std::vector<double>& values) {
  const double centre = median(values);
  std::vector<double> deviations = values;
  for (double& value : deviations) value = std::abs(value - centre);
  // For normal noise, sigma is 1.4826 deviations, and a median varies 1.2533 times more than a
  // mean.
  return 1.4826 * 1.2533 * median(deviations) / centre /
         std::sqrt(static_cast<double>(values.size()));
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_critical(double tail_probability) {
  return std::numbers::sqrt2 * boost::math::erfc_inv(2 * tail_probability);
}

double t_critical(double degrees_of_freedom, double tail_probability) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return boost::math::quantile(
      complement(boost::math::students_t_distribution<double, InDoubles>(degrees_of_freedom),
                 tail_probability));
}

}  // namespace hatmpi
