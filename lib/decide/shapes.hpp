#pragma once

#include "decide/evidence.hpp"

// Rules see only the size of a communicator, so one choice has to serve all its shapes.
namespace hatmpi {

// For communicators of one size but different shapes. Without weights, a choice must lose in none
// of them; with weights, only the weighted sum counts.
Evidence combine_shapes(const std::vector<Evidence>& shapes, const std::vector<double>& weights);

}  // namespace hatmpi
