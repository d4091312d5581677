#pragma once

#include "bundle/install.hpp"

namespace hatmpi {

// Publishes a working copy, and returns the generation's id. The first one is always activated.
std::string publish_bundle(const std::string& bundle, const Prefix& prefix,
                           const std::string& required_module, bool activates);
// Empty, with a warning, for a damaged generation, which must not keep the others from being listed
// or itself from being activated.
Tuning tuning_or_nothing(const Prefix& prefix, const std::string& id);

}  // namespace hatmpi
