#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// Adds to a tuning that was verified on a few nodes the rules that `larger` predicts for more
// ranks. Nothing has timed those, so with any of them it no longer counts as verified.
void extend_to_larger_jobs(Tuning& tuning, const Tuning& larger);
// The reverse: the tuning for fewer nodes, without its rules for more ranks than those hold.
Tuning cut_to_nodes(Tuning tuning, int nodes);

}  // namespace hatmpi
