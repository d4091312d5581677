#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// For a collective that takes one rule for all sizes. `sizes` are those that were measured. The
// rule must gain on average, lose at none of them, and have been timed on small and large messages.
Decision one_rule_from(const std::vector<Evidence>& sizes);

// One algorithm for every size and rank count, as Open MPI's variable forces it. `ranges` has the
// measured sizes of each range of rank counts, and is empty for one that was not measured. The
// algorithm must gain on average, and lose nowhere. Returns a decision for each range, or nothing.
std::vector<Decision> one_algorithm_from(const std::vector<std::vector<Evidence>>& ranges,
                                         const std::vector<Choice>& candidates);

}  // namespace hatmpi
