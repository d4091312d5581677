#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// One sentence for each cliff of the defaults that the level removes.
Strings removed_cliffs(const Tuning& tuning);

}  // namespace hatmpi
