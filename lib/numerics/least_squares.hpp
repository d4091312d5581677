#pragma once

#include <functional>
#include <vector>

namespace hatmpi {

using Residuals = std::function<std::vector<double>(const std::vector<double>& parameters)>;

struct FitOptions {
  // Slopes are taken over this distance. Our models have kinks, which a tiny one would not see
  // past.
  double slope_step = 0;
  int iterations = 0;
};

// The parameters near `start` that minimise the sum of squared residuals, by Levenberg-Marquardt.
// They should be of one scale, such as logarithms, and there must be no fewer residuals.
std::vector<double> minimise_squares(const Residuals& residuals, const std::vector<double>& start,
                                     const FitOptions& options);

}  // namespace hatmpi
