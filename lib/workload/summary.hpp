#pragma once

#include "workload/job_record.hpp"

namespace hatmpi {

// Everything but the command, the findings and `own_stack`, with the longest rows first.
Profile summarise(const JobRecord& trace);
// The heaviest rows, the assumptions and the findings, for a terminal.
std::string profile_text(const Profile& profile);

}  // namespace hatmpi
