#pragma once

#include "machine/machine.hpp"
#include "support/process.hpp"

namespace hatmpi {

// Fills machine.system for this node, whose ports must be known. `said` is what tools have printed.
void probe_system(const fs::path& sysfs, const Environment& environment, Strings said,
                  Machine& machine);

}  // namespace hatmpi
