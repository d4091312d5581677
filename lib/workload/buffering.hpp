#pragma once

#include "workload/job_record.hpp"

namespace hatmpi {

// Whether the run would also have ended if no blocking send from 8 KiB on had been buffered.
Met does_without_buffering(const JobRecord& trace);

}  // namespace hatmpi
