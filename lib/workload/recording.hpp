#pragma once

#include "support/process.hpp"
#include "workload/profile.hpp"

namespace hatmpi {

struct Recording {
  // The command's exit status.
  int status = 0;
  // Nothing when no job reached MPI_Finalize.
  std::optional<Profile> profile;
};

// The variables that load the preload library in `libexec` into every rank, under mpirun or srun,
// and make rank 0 write its record to `folder`.
Environment with_tracing(Environment environment, const fs::path& libexec, const fs::path& folder);

// Runs the command, which is or starts an MPI launcher, on our own streams. Rank 0 must be able to
// write below `scratch`.
Recording record_application(const Command& command, const fs::path& libexec,
                             const fs::path& scratch);

}  // namespace hatmpi
