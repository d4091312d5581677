#pragma once

#include "workload/trace.hpp"

namespace hatmpi {

// The collectives that the program builds from messages, the largest saving first. `call_sites`
// describes each entry of `trace.code`.
std::vector<Finding> find_patterns(const Trace& trace, const Strings& call_sites);

}  // namespace hatmpi
