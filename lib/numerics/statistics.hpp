#pragma once

#include <vector>

namespace hatmpi {

// None of these take an empty list.
double mean(const std::vector<double>& values);
double median(std::vector<double> values);
// Zero for a single value.
double standard_deviation(const std::vector<double>& values);
// The standard error of the median, from the median absolute deviation, as a share of the median.
double relative_error_of_median(const std::vector<double>& values);

double normal_cdf(double z);
// The value that a standard normal variable exceeds with the given probability.
double normal_critical(double tail_probability);
// The value that Student's t exceeds with the given probability.
double t_critical(double degrees_of_freedom, double tail_probability);

}  // namespace hatmpi
