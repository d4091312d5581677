#pragma once

#include "machine/machine.hpp"
#include "probe/ompi_info.hpp"

namespace hatmpi {

// Records the algorithms that the site already forces or sets by a rules file of its own. A bundle
// takes the place of both, so it has to carry them on.
void read_site_rules(const OpenMpiInfo& info, Machine& machine, Strings& warnings);

}  // namespace hatmpi
