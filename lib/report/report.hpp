#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

// One self-contained page, on the level that loads by default. Where the dataset has no
// measurements, it shows the model's curves and says so. With an earlier run, it also draws the two
// against each other.
std::string html_report(const Manifest& manifest, const Dataset& dataset, const Model& model,
                        const Dataset* earlier = nullptr);

}  // namespace hatmpi
