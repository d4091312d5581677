#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// A collective's rules as text, with rank counts down and sizes across, and a legend. Empty for
// fewer than two rules in force, which a table's row can say.
std::string rule_map(const Tuning& tuning, Collective collective);

}  // namespace hatmpi
