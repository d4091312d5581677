#pragma once

#include "support/process.hpp"
#include "workload/job_record.hpp"

namespace hatmpi {

// What a bundle finds when it is loaded in this environment.
StackVersions stack_on_path(const Environment& environment);
// Whether every rank loaded that series of Open MPI, and of UCX if it loaded any.
Met loads_stack(const JobRecord& trace, const StackVersions& stack);

}  // namespace hatmpi
