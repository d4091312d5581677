#pragma once

#include "probe/site_rules.hpp"
#include "support/process.hpp"

namespace hatmpi {

// What the tools said about Open MPI and UCX, whether they were asked just now or saved elsewhere.
struct StackEvidence {
  OpenMpiInfo openmpi;
  // From read_ucx_info.
  Strings ucx_devices;
  Environment environment;
  FindCopy find_copy;
};

inline constexpr const char* ucc_tune_variable = "UCC_CL_BASIC_TUNE";

// A warning, for a variable that has no effect in this spelling.
Text wrong_case_in(const std::string& name);
// The value of a list that the site has set, or a warning if a machine file cannot hold it.
Text site_list(const std::string& name, const std::string& value, Strings& warnings);
// Concludes who is in charge and what the site has set. The fabric must have been described.
void describe_stack(const StackEvidence& evidence, Machine& machine, Strings& warnings);

}  // namespace hatmpi
