#pragma once

#include "decide/evidence.hpp"

namespace hatmpi {

// One choice per size that gains most overall, where every change of choice has a price. So rules
// do not flap between near-equal algorithms, and the default wins ties.
std::vector<Choice> smooth(const std::vector<Evidence>& sizes);
// The interval of the mean log gain of the rule that holds this size. Open MPI sees one rule
// wherever neighbouring sizes have one choice, whatever each of them rests on.
std::pair<double, double> interval_around(const std::vector<Evidence>& sizes,
                                          const std::vector<Choice>& choices, size_t index);
// As smooth(), after taking choices out of the evidence until no predicted rule's interval, over
// the rule's whole range, holds a loss.
std::vector<Choice> smooth_without_losses(std::vector<Evidence>& sizes);

}  // namespace hatmpi
