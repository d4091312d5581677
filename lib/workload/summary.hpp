#pragma once

#include "workload/job_record.hpp"

namespace hatmpi {

// Everything but the command and the findings, with the longest rows first.
Profile summarise(const JobRecord& trace);
// The heaviest rows and the findings, for a terminal.
std::string profile_text(const Profile& profile);

}  // namespace hatmpi
