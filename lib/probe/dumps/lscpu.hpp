#pragma once

#include "machine/machine.hpp"

namespace hatmpi {

// One machine for each output of lscpu among the lines. Empties the lines that were lscpu's.
std::vector<Machine> take_lscpu(Strings& lines);

}  // namespace hatmpi
