#pragma once

#include "decide/evidence.hpp"

namespace hatmpi {

// One choice per size that gains most overall, where every change of choice has a price. So rules
// do not flap between near-equal algorithms, and the default wins ties.
std::vector<Choice> smooth(const std::vector<Evidence>& sizes);

}  // namespace hatmpi
