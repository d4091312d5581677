#pragma once

#include "launch/launcher.hpp"

// Open MPI says nothing when a rank cannot read the rules, and the job then hangs or corrupts data.
// So whether every node can is settled before users' jobs run.
namespace hatmpi {

// The nodes on which a file is missing, or has another SHA-256. Throws RunError unless all answer.
Strings nodes_without(const std::map<fs::path, std::string>& files, const Launcher& launcher,
                      int nodes);

// The folder of the libraries of the Open MPI on the PATH.
std::optional<fs::path> openmpi_library_folder(const Environment& environment);
// Whether the path is below that folder, on a file system that nodes share. Then any rank that can
// load the MPI can read it.
bool travels_with_openmpi(const fs::path& path, const Environment& environment);

}  // namespace hatmpi
