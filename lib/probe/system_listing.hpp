#pragma once

#include "machine/machine.hpp"
#include "support/text.hpp"

namespace hatmpi {

// Fills machine.system from what a shell shows: kernel attributes after their paths, as `grep -H`
// or `cat` at a prompt leave them; mounts, limits and interfaces; GIDs and flow control; errors.
void read_system_listing(const Strings& lines, Machine& machine);

}  // namespace hatmpi
