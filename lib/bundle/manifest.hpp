#pragma once

#include "decide/tuning.hpp"
#include "support/document.hpp"
#include "support/files.hpp"

namespace hatmpi {

// tuning.yaml: everything needed to write the bundle again, and what it was when written.
struct Manifest {
  // The level that loads by default.
  Tuning tuning;
  // Where the bundle's files point to.
  fs::path home;
  std::string required_module;
  // The request that it was made for, as far as the other members do not say it.
  Strings flags;
  // See evidence_files.hpp. Empty when nothing was measured.
  FileSet evidence;
  // The SHA-256 of every other file.
  std::map<std::string, std::string> checksums;
  // The folders that it was made from, where `verify` keeps its verdicts.
  Strings datasets;
  // Without it, both levels are alike. Earlier releases wrote only one.
  std::optional<Tuning> other = {};
  // Its scripts and modules are those of an earlier release.
  bool has_old_loaders = false;
  // The command of the one program that it was tuned on, which alone has shown its gain.
  Strings program = {};

  const Tuning& at(Level level) const { return other && other->level() == level ? *other : tuning; }
  bool has_different_levels() const;
  // That of the default level, unless the other one has failed.
  Status status() const {
    return other && other->status == Status::failed ? Status::failed : tuning.status;
  }
};

// What an earlier release wrote becomes the fast level, and the safe one is cut from it.
Manifest with_both_levels(Manifest manifest);
// One sentence for each way in which the bundle can break a job that works without it.
Strings faults_of(const Manifest& manifest);

Document manifest_document(const Manifest& manifest);
bool is_bundle(const fs::path& folder);
// Whether the folder is an installed generation.
bool is_published(const fs::path& folder);
// An installed generation never changes, so a failed verification is kept in this file beside it.
fs::path failure_file_of(const fs::path& generation);
Document figures_document(const std::vector<Verified>& figures);
Manifest load_manifest(const fs::path& bundle);

}  // namespace hatmpi
