#pragma once

#include "workload/job_record.hpp"

namespace hatmpi {

// The collectives that the program builds from messages, the largest saving first. `call_sites`
// describes each entry of `trace.code`.
std::vector<Finding> find_patterns(const JobRecord& trace, const Strings& call_sites);

}  // namespace hatmpi
