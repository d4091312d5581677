#pragma once

#include "site/site_table.hpp"
#include "support/process.hpp"

namespace hatmpi {

// Whether `check` takes it for several bundles: a site's folder, or a prefix.
bool holds_bundles(const fs::path& folder);
// One from a site file is compared with that file. Others are compared with `node`, and so is one
// whose partition this job runs in.
std::vector<BundleRow> check_bundles(const fs::path& folder,
                                     const std::function<const Machine&()>& node,
                                     const Environment& environment);

}  // namespace hatmpi
