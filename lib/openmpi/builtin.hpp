#pragma once

#include "openmpi/choice.hpp"

namespace hatmpi {

// What coll/tuned picks by itself for a commutative operation, the same from Open MPI 4.1 to 6.0.
// Only for tunable collectives.
Choice builtin_choice(Collective collective, int ranks, Bytes bytes);

}  // namespace hatmpi
