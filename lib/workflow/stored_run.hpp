#pragma once

#include "bundle/manifest.hpp"

// The measurements behind a folder, whether that is a dataset or a bundle.
namespace hatmpi {

// A dataset, or the few measurements that a bundle carries.
Dataset load_run_of(const fs::path& folder);
// Whether the folder is that dataset, or a bundle that was made from it.
bool has_measurements_from(const fs::path& folder, const fs::path& dataset);
// The datasets that a bundle was made from, while they are there and unchanged.
// Otherwise, the measurements that it carries.
Dataset measurements_behind(const Manifest& manifest);

}  // namespace hatmpi
