#pragma once

#include <functional>

#include "support/process.hpp"
#include "workload/job_record.hpp"

namespace hatmpi {

struct Recording {
  // The command's exit status.
  int status = 0;
  // Nothing when no job reached MPI_Finalize.
  std::optional<Profile> profile = {};
  // What the profile was made from.
  JobRecord record = {};
};

// The part of a run whose calls are logged for a trace.
struct TraceWindow {
  double seconds = 5;
  // From MPI_Init. Without it, the window lies as late in the run as it can.
  std::optional<double> from = {};

  // For the command's environment.
  Environment variables() const;
};

// Runs the command, which is or starts an MPI launcher. Rank 0 must be able to write below
// `scratch`.
Recording record_application(const Command& command, const fs::path& scratch,
                             const std::function<int(const Command&)>& run_it = run_attached);

}  // namespace hatmpi
