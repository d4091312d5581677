#pragma once

#include "bundle/level_file.hpp"
#include "support/files.hpp"

namespace hatmpi {

// In place of a number of ranks on each node.
inline constexpr int any_layout = 0;

// Where a bundle from a site file belongs.
struct SitePlace {
  std::string partition;
  // What tells its MPI from other builds of the same release, as far as that is known.
  Strings modules = {};
  std::string ompi_info = {};
  // The site file, and what the bundle was made from, by the names that messages give those.
  std::string file = {};
  std::map<std::string, std::string> inputs = {};
};

// tuning.yaml: everything needed to write the bundle again, and what it was when written.
struct Manifest {
  struct Levels {
    Tuning tuning;
    std::optional<Tuning> other;
  };

  // The level that loads by default. With one layout it is that one's own, and with several it is
  // what suits any layout.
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
  // By their ranks per node, the layouts that `tuning` is not for, or any_layout.
  std::map<int, Levels> layouts = {};
  std::optional<SitePlace> site = {};
  // It is what for_layout() made of one of another manifest's `layouts`.
  bool is_part = false;

  const Tuning& at(Level level) const { return other && other->level() == level ? *other : tuning; }
  bool has_different_levels() const;
  // That of the default level, unless the other one has failed. Of several layouts, the worst.
  Status status() const;

  bool has_several_layouts() const { return !layouts.empty() && !layouts.contains(any_layout); }
  // The layout that `tuning` is for.
  int own_layout() const;
  // With the levels that a job of that many ranks on each node gets.
  Manifest for_layout(int ranks_per_node) const;
  // With those of the densest layout, which summaries are about.
  Manifest densest() const { return layouts.empty() ? *this : for_layout(tuning.layout.densest()); }
  // Takes back what for_layout() gave for one of several layouts.
  void update(const Manifest& part);
};

// Of both levels, in every layout.
template <typename AnyManifest, typename Visit>
void for_each_tuning(AnyManifest& manifest, const Visit& visit) {
  const auto both = [&](auto& levels) {
    visit(levels.tuning);
    if (levels.other) visit(*levels.other);
  };
  both(manifest);
  for (auto& entry : manifest.layouts) both(entry.second);
}

// At any level, in any layout.
bool changes_anything(const Manifest& manifest);
// What an earlier release wrote becomes the fast level, and the safe one is cut from it.
Manifest with_both_levels(Manifest manifest);
// One sentence for each way in which the bundle can break a job that works without it.
Strings faults_of(const Manifest& manifest);

Document manifest_document(const Manifest& manifest);
bool is_bundle(const fs::path& folder);
// Whether the folder is an installed generation.
bool is_published(const fs::path& folder);
// An installed generation never changes, so a failed verification is kept in this file beside it.
// Each of several layouts has its own.
fs::path failure_file_of(const fs::path& generation, int layout = any_layout);
Manifest load_manifest(const fs::path& bundle);

}  // namespace hatmpi
