#pragma once

#include "decide/tuning.hpp"
#include "support/document.hpp"
#include "support/files.hpp"

namespace hatmpi {

// tuning.yaml: everything needed to write the bundle again, and what it was when written.
struct Manifest {
  Tuning tuning;
  // Where the bundle's files point to.
  fs::path home;
  std::string required_module;
  // Further flags that it was made with, for the command that regenerates it.
  Strings flags;
  // See evidence_files.hpp. Empty when nothing was measured.
  FileSet evidence;
  // The SHA-256 of every other file.
  std::map<std::string, std::string> checksums;
  // The folders that it was made from, where `verify` keeps its verdicts.
  Strings datasets;
};

Document manifest_document(const Manifest& manifest);
bool is_bundle(const fs::path& folder);
Manifest load_manifest(const fs::path& bundle);

}  // namespace hatmpi
