#pragma once

#include <functional>

#include "support/process.hpp"
#include "workload/profile.hpp"

namespace hatmpi {

struct Recording {
  // The command's exit status.
  int status = 0;
  // Nothing when no job reached MPI_Finalize.
  std::optional<Profile> profile;
};

// Runs the command, which is or starts an MPI launcher. Rank 0 must be able to write below
// `scratch`.
Recording record_application(const Command& command, const fs::path& scratch,
                             const std::function<int(const Command&)>& run_it = run_attached);

}  // namespace hatmpi
