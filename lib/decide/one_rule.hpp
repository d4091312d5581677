#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// For a collective that takes one rule for all sizes. `sizes` are those that were measured. The
// rule must gain on average, lose at none of them, and have been timed on small and large messages.
Decision one_rule_from(const std::vector<Evidence>& sizes);

}  // namespace hatmpi
