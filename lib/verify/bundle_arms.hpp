#pragma once

#include "bundle/manifest.hpp"
#include "measure/experiment.hpp"

namespace hatmpi {

// Jobs of that many ranks, which load the manifest's level as a user's would.
Arm arm_with(const Manifest& manifest, int ranks);
// Jobs as they would be without that level, also where the site has since copied it into its
// configuration files.
Arm arm_without(const Tuning& tuning, const Machine& now);

}  // namespace hatmpi
