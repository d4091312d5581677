#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

// Where one name has active generations for several MPIs, a chooser stands in for them and loads
// the one that fits.
namespace hatmpi {

struct Candidate {
  fs::path home;
  std::string required_module;
};

// The versions that a generation's preflight script asks for. Of generations that ask the same,
// only the latest to be activated is active. contrib/task-prolog.sh reads them in the same way.
std::string versions_required_by(const std::string& preflight);

std::string chooser_module(const std::string& name);
fs::path chooser_folder(const std::string& name);
// By path within the prefix. The first candidate that fits wins.
FileSet chooser_files(const fs::path& prefix, const std::string& name,
                      const std::vector<Candidate>& candidates);

}  // namespace hatmpi
