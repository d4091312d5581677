#pragma once

#include "decide/decide.hpp"
#include "workload/profile.hpp"

namespace hatmpi {

// Points the options at where the application spends its time: its collectives, cells and message
// sizes. Throws InputError when they assume something that the application contradicts.
void focus_on(const Profile& profile, TuningOptions& options);

}  // namespace hatmpi
