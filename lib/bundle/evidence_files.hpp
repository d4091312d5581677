#pragma once

#include "bundle/manifest.hpp"
#include "dataset/dataset.hpp"
#include "support/files.hpp"

// A bundle keeps a few of its measurements, so that its report needs no dataset.
namespace hatmpi {

inline constexpr const char* evidence_folder = "evidence";

// The protocol sweep, per collective the times on the largest communicator, and the run's record.
FileSet evidence_files(const Dataset& dataset);
Dataset carried_by(const Manifest& manifest);

}  // namespace hatmpi
