#pragma once

#include "support/process.hpp"

// The ucx_info on the PATH need not belong to the UCX that Open MPI loads.
namespace hatmpi {

// Defines two shell functions, which a bundle's preflight script uses too. `openmpi_libucp` prints
// the path of the library that Open MPI loads. `openmpi_ucx_info` prints that of the ucx_info that
// goes with it, or of the one on the PATH when Open MPI shows no UCX.
extern const char* const ucx_finding_functions;

struct UcxInstallation {
  std::optional<fs::path> library;
  std::optional<fs::path> ucx_info;
};

UcxInstallation find_ucx_of_openmpi(const Environment& environment);

}  // namespace hatmpi
