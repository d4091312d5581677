#pragma once

#include <functional>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace hatmpi {

inline constexpr int max_folder_entries = 100'000;

// The regular files and broken links below a folder, in order, without hidden ones. A folder for
// which `is_whole` holds is listed rather than entered; links to other folders are not followed.
std::vector<fs::path> find_entries(const fs::path& folder,
                                   const std::function<bool(const fs::path&)>& is_whole = {});

// Nothing, with a warning, for an archive, a picture or whatever else a folder holds besides.
std::optional<std::string> read_if_text(const fs::path& path, Bytes limit, Strings& warnings);

}  // namespace hatmpi
