#pragma once

#include "decide/decide.hpp"
#include "workload/profile.hpp"

namespace hatmpi {

// Points the options at where the applications, by name, spend their time: their collectives, cells
// and message sizes. Throws InputError when they assume something that one of them contradicts.
void focus_on(const std::map<std::string, Profile>& profiles, TuningOptions& options);

}  // namespace hatmpi
