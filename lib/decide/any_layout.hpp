#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// What is left of one layout's tuning for jobs whose layout is not known. A rule sees only how many
// ranks a communicator has, so it stays where it is expected to lose neither in the other
// `layouts` nor on sparser ones. Verification has spread each rule over `timed_nodes` already.
Tuning for_any_layout(const Model& model, const Dataset& dataset, Tuning tuning,
                      const std::vector<int>& layouts, int timed_nodes);

}  // namespace hatmpi
