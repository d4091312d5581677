#pragma once

#include <vector>

#include "openmpi/cell.hpp"
#include "openmpi/choice.hpp"

// A Gaussian process over the model's errors. An error seen for one algorithm at one size and
// rank count says most about the same algorithm nearby.
namespace hatmpi {

struct PriorPoint {
  Cell cell;
  // What really runs: for the default, the algorithm or component that it is taken to be.
  Choice runs;
  double log_time = 0;
  // How wrong the model may be about this algorithm here.
  double standard_deviation = 0;
};

struct Observation {
  PriorPoint point;
  double log_time = 0;
  double error = 0;
  // The part of the noise that all sizes of one timed choice on one communicator have in common.
  double shared_error = 0;
  Choice timed = {};
};

// The log times of one cell's choices, after the observations.
struct LogTimes {
  std::vector<double> means;
  std::vector<double> covariance;
  std::vector<double> prior_covariance;

  // The standard deviation of the difference between two choices.
  double deviation_between(size_t a, size_t b) const;
  double prior_deviation_between(size_t a, size_t b) const;
};

std::vector<LogTimes> condition_on(const std::vector<Observation>& observations,
                                   const std::vector<std::vector<PriorPoint>>& cells);

}  // namespace hatmpi
