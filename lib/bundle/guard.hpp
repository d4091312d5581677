#pragma once

#include "bundle/settings.hpp"

namespace hatmpi {

// mpirun starts each rank through this script, and srun runs it before each task. Open MPI says
// nothing when a rank cannot read the rules, and the job then hangs or corrupts data. A node that
// cannot see the bundle cannot run the script either, so there the job fails at once. Under the
// mpirun of another Open MPI series, the script takes the settings away again.
std::string guard_script(const Tuning& tuning, const Settings& settings);

}  // namespace hatmpi
