#pragma once

#include "support/process.hpp"

namespace hatmpi {

// The one that build_preload_library made for this Open MPI, or else the one built with hatmpi.
fs::path find_preload_library(const Environment& environment);
// Compiles it with the mpicxx on the PATH, into the folder of the workers.
fs::path build_preload_library(const Environment& environment);

}  // namespace hatmpi
