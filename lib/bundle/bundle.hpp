#pragma once

#include "bundle/manifest.hpp"
#include "launch/loaded_bundle.hpp"

namespace hatmpi {

// A bundle's name becomes a file name and a module's version, in which anything but letters,
// digits and ".-_+" turns into '_'.
std::string module_name(const std::string& name);
// Whether it is such a name with a hash after it.
bool is_generation_id(const std::string& text);
// Throws InputError for a path that Open MPI cannot pass to other nodes.
void require_carriable(const fs::path& path);
// Throws InputError unless a bundle can be written to the folder without overwriting other files.
// First it finishes, or clears away, what a killed run left there.
void require_room_for_bundle(const fs::path& folder);

// Every file of a generation. The rules are read back and compared first. Fills the checksums.
FileSet render_generation(Manifest& manifest);
// Writes a working copy. Files in the folder that are no part of a bundle, such as .git, stay. So
// do the rules of earlier bundles there, which jobs may still be about to read.
void write_bundle(Manifest& manifest, const fs::path& folder);
// Writes the manifest alone. Throws RunError when the bundle is no longer the one that it
// describes.
void rewrite_manifest(const Manifest& manifest);
// The files that a starting job reads, by their absolute paths, each with its SHA-256.
std::map<fs::path, std::string> job_files_of(const Manifest& manifest);
// For a job of that many ranks.
BundleLoading loading_of(const Manifest& manifest, int ranks);
// The files that differ from what hatmpi wrote, or are missing.
Strings edited_files(const Manifest& manifest, const fs::path& folder);

}  // namespace hatmpi
