#pragma once

#include "bundle/manifest.hpp"
#include "site/mpi_modules.hpp"

// The folder of a site's bundles, and whether each is still what its site file asks for.
namespace hatmpi {

// An entry with what was found of its MPI.
struct SiteBundle {
  SiteEntry entry;
  FoundMpi mpi;
  // With all inputs but `flags` and `origin`, which the command that makes it adds.
  SitePlace place;
};

// Throws InputError with the line of any mistake.
std::vector<SiteBundle> bundles_of_site(const fs::path& site_file, const Environment& environment);
// Of the facts that bear on a tuning.
std::string fingerprint_of(const Machine& machine);
// Why the bundle is not the wanted one, in a few words. Empty when it is. Inputs count only where
// both sides have them.
std::string why_not_current(const Manifest& manifest, const SitePlace& wanted);
// The same for a folder, which may also be missing, edited, failed or unsafe.
std::string why_not_current(const fs::path& folder, const std::optional<SitePlace>& wanted);

// The values of a place's input `origin`.
inline constexpr const char* origin_input = "origin";
inline constexpr const char* predicted_origin = "predicted";
inline constexpr const char* measured_origin = "measured";
inline constexpr const char* unfinished_origin = "unfinished";
bool is_measured(const Manifest& manifest);

// The folder's bundles.yaml. Other bundles in it are left from earlier site files.
struct SiteIndex {
  fs::path site_file;
  // Each bundle's folder, with its partition.
  std::vector<std::pair<std::string, std::string>> bundles;
};
bool is_site_folder(const fs::path& folder);
SiteIndex load_site_index(const fs::path& folder);
// Throws InputError, before it writes, unless every bundle has room.
void prepare_site_folder(const fs::path& folder, const std::vector<SiteBundle>& bundles);

}  // namespace hatmpi
