#pragma once

#include "bundle/manifest.hpp"

namespace hatmpi {

// A bundle's name becomes a file name and a module's version, in which anything but letters,
// digits and ".-_+" turns into '_'.
std::string module_name(const std::string& name);
// Throws InputError unless a bundle can be written to the folder without overwriting other files.
void require_room_for_bundle(const fs::path& folder);

// Every file of the bundle. The rules are read back and compared first. Fills the checksums.
FileSet render_bundle(Manifest& manifest);
// Files in the folder that are no part of a bundle, such as .git, stay.
void write_bundle(Manifest& manifest, const fs::path& folder);
// The files that differ from what hatmpi wrote, or are missing.
Strings edited_files(const Manifest& manifest, const fs::path& folder);

}  // namespace hatmpi
