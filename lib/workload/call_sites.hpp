#pragma once

#include "support/process.hpp"
#include "workload/job_record.hpp"

namespace hatmpi {

// "function at file:line" for each address, as far as addr2line and the module's debug information
// go, otherwise with "module+0x1a2b".
Strings describe_call_sites(const std::vector<CodeAddress>& code, const Environment& environment);

}  // namespace hatmpi
