#pragma once

#include "measure/session.hpp"
#include "numerics/comparison.hpp"
#include "openmpi/cell.hpp"

namespace hatmpi {

// The command itself when it names a launcher, and otherwise the program launched on the layout.
Command application_command(const Site& site, const Layout& layout, const Strings& words);
// Wall time of whole runs, alternately with and without the bundle's env.sh, after one to warm up.
Comparison compare_application(const Command& command, const BundleLoading& bundle, int pairs,
                               double deadline);

}  // namespace hatmpi
