#pragma once

#include "dataset/dataset.hpp"
#include "support/files.hpp"

// A bundle keeps a few of its measurements, so that its report needs no dataset.
namespace hatmpi {

// The protocol sweep, and per collective the times on the largest communicator.
FileSet evidence_files(const Dataset& dataset);
Dataset read_evidence(const FileSet& files, const Machine& machine);

}  // namespace hatmpi
