#pragma once

#include "machine/machine.hpp"
#include "support/process.hpp"

namespace hatmpi {

// The worker that build_worker made for this Open MPI, or else the one built with hatmpi.
fs::path find_worker(const Machine& machine, const Environment& environment);
bool has_own_worker(const Machine& machine, const Environment& environment);
// Compiles the worker with the mpicxx on the PATH.
fs::path build_worker(const Machine& machine, const Environment& environment);

}  // namespace hatmpi
