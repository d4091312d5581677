#pragma once

#include "decide/evidence.hpp"

// The evidence that counting messages gives against a cliff of the built-in choice.
namespace hatmpi {

// Not where another component or a rule of the site's serves the call.
bool may_meet_a_cliff(const Machine& machine, const Cell& cell);
// Where one of the predicted choices avoids a cliff and no measured one wins, only those that avoid
// it remain. The model just ranks them, and says how much they gain.
void count_messages(const CellPosterior& prediction, Evidence& evidence);

}  // namespace hatmpi
