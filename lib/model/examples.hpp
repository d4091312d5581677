#pragma once

#include "dataset/time_table.hpp"
#include "model/features.hpp"

namespace hatmpi {

// A measured cell to learn from.
struct Example {
  const Machine* machine = nullptr;
  Query query;
  std::vector<double> log_times;
  // Per choice. Each site and collective weighs the same, and near-winners weigh most.
  std::vector<double> weights;
  // The default's time, where it is known.
  std::optional<double> default_log_time;
};

// The datasets must outlive the examples.
std::vector<Example> examples_from(const std::vector<const Dataset*>& datasets);

// Takes out of each cell's residuals what they have in common, which says nothing about choosing.
// Returns that common part.
double centre(std::span<double> residuals, const std::vector<double>& weights);

}  // namespace hatmpi
