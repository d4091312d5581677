#pragma once

#include "model/posterior.hpp"

namespace hatmpi {

// The model's times for the default and each plain algorithm, in cells of one collective and one
// shape. Empty where it cannot predict.
TimeTable predicted_times(const Machine& machine, const Model& model,
                          const std::vector<Cell>& cells);

}  // namespace hatmpi
