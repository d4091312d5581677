#pragma once

#include "decide/tuning.hpp"

// When a bundle that has failed verification may be trusted again.
namespace hatmpi {

bool shows_a_loss(const std::vector<Verified>& figures);
// Whether later figures rule out every loss that the earlier ones showed. A verification that did
// not time a loser again, or timed it too roughly, says nothing about it.
bool refutes_losses(const std::vector<Verified>& later, const std::vector<Verified>& earlier);

}  // namespace hatmpi
