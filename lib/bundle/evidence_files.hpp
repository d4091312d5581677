#pragma once

#include "dataset/dataset.hpp"
#include "support/files.hpp"

// A bundle keeps a few of its measurements, so that its report needs no dataset.
namespace hatmpi {

inline constexpr const char* evidence_folder = "evidence";

// The protocol sweep, per collective the times on the largest communicator, and the run's record.
FileSet evidence_files(const Dataset& dataset);
Dataset read_evidence(const FileSet& files, const Machine& machine);

}  // namespace hatmpi
