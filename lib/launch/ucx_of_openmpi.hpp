#pragma once

#include "support/process.hpp"

// The ucx_info on the PATH need not belong to the UCX that Open MPI loads.
namespace hatmpi {

struct UcxInstallation {
  std::optional<fs::path> library;
  std::optional<fs::path> ucx_info;
};

UcxInstallation find_ucx_of_openmpi(const Environment& environment);

}  // namespace hatmpi
