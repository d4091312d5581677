#pragma once

#include "site/site_table.hpp"
#include "workflow/emit.hpp"

namespace hatmpi {

// Predicts a bundle for each partition and MPI of the site file, into the request's folder. Those
// that were measured stay.
std::vector<BundleRow> emit_site(const Model& model, const fs::path& site_file,
                                 const EmitRequest& request, const Launcher& launcher);

}  // namespace hatmpi
