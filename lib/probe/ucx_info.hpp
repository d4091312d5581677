#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// The output of ucx_info with any of -v, -d and -c. Returns "transport/device" for each device.
Strings read_ucx_info(const Strings& lines, Machine& machine);

}  // namespace hatmpi
