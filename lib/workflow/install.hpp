#pragma once

#include "bundle/install.hpp"
#include "launch/launcher.hpp"

namespace hatmpi {

// Beside the libraries of the Open MPI on the PATH. Throws InputError when there is none.
fs::path usual_prefix(const Environment& environment);
// A bundle as it would be published. Throws InputError for one that was edited by hand.
Manifest manifest_to_publish(const std::string& bundle, const std::string& required_module);
// Empty, with a warning, for a damaged generation, which must not keep the others from being listed
// or itself from being activated.
Manifest manifest_or_nothing(const Prefix& prefix, const std::string& id);

// A sentence that names those of the launcher's nodes which cannot read the bundles' rules, if any.
Text unseen_rules(const std::vector<Manifest>& bundles, const Launcher& launcher, int nodes);
// The same for generations that are about to be offered, on every node at hand.
Text unseen_generations(const Prefix& prefix, const Strings& ids, Launcher launcher);
// Whether no node could be asked, and the prefix's place does not make that needless.
bool is_left_unchecked(const Prefix& prefix, const Launcher& launcher);

}  // namespace hatmpi
