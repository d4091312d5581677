#pragma once

#include "workflow/install.hpp"

// The changes that `install` makes to a prefix.
namespace hatmpi {

struct Offer {
  // Of all_jobs; zero only publishes.
  int share = all_jobs;
  std::string required_module = {};
  bool must_be_verified = false;
};

struct Offered {
  // What users can now load.
  Strings generations = {};
  // Whether anything was refused, which the log then explains.
  bool has_finding = false;
};

// A bundle, or all those of a site's folder that are fit for it.
Offered install_bundles(const Prefix& prefix, const fs::path& source, const Offer& offer,
                        const Launcher& launcher);
Offered activate_generation(const Prefix& prefix, const std::string& id, const Offer& offer,
                            const Launcher& launcher);
// Its users get the one that it replaced, if that has not failed verification since.
void revoke_generation(const Prefix& prefix, const std::string& id);

}  // namespace hatmpi
