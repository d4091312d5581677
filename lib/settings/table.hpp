#pragma once

#include "settings/launch_setting.hpp"

// The launch-time settings that hatmpi knows.
namespace hatmpi {

// The values that can matter for jobs of this layout on this machine, and that differ from what the
// site has.
LaunchSettings candidates_for(const Machine& machine, const Layout& layout, Stage stage);

// UCX's own defaults for its variables in the table.
Environment usual_ucx_values();

}  // namespace hatmpi
