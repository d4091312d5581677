#pragma once

#include "replay/call_trace.hpp"
#include "workload/job_record.hpp"

namespace hatmpi {

// Throws RunError when the record has no window for each rank.
CallTrace make_trace(JobRecord record, Profile profile);

}  // namespace hatmpi
