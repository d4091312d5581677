#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// The ports in any output of ibv_devinfo, ibstat and ibstatus among the lines, once for each time
// they are listed. Empties the lines that were those tools'.
std::vector<Port> take_port_listings(Strings& lines);

}  // namespace hatmpi
