#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

// One self-contained page. Where the dataset has no measurements, it shows the model's curves and
// says so. With an earlier run, it also draws the two against each other.
std::string html_report(const Manifest& manifest, const Dataset& dataset, const Model& model,
                        const Dataset* earlier = nullptr);
// A table of the bundles in a site's folder, and each one's report below it.
std::string html_site_report(const fs::path& folder, const Model& model);

}  // namespace hatmpi
