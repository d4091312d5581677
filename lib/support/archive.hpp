#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

// Archives of the kind that `tar -z` makes.
namespace hatmpi {

// Without owners or times, so that equal files give an equal archive.
void write_archive(const fs::path& path, const FileSet& files);
// The regular files with these names, in whatever folder they lie. Throws InputError when the
// archive is damaged or too large, or has one of them twice or above the limit.
FileSet read_archive(const fs::path& path, const Strings& names, Bytes limit);

}  // namespace hatmpi
