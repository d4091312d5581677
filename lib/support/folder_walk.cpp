#include "support/folder_walk.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace hatmpi {

std::vector<fs::path> find_entries(const fs::path& folder,
                                   const std::function<bool(const fs::path&)>& is_whole) {
  std::vector<fs::path> found;
  int seen = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (++seen > max_folder_entries) {
      throw InputError("{}: more than the limit of {} files", folder.string(), max_folder_entries);
    }
    std::error_code broken;
    const fs::file_status status = entry->status(broken);
    const bool hidden = entry->path().filename().string().starts_with('.');
    const bool whole = !hidden && fs::is_directory(status) && is_whole && is_whole(entry->path());
    if (hidden || whole) entry.disable_recursion_pending();
    if (whole ||
        (!hidden && (fs::is_regular_file(status) || status.type() == fs::file_type::not_found))) {
      found.push_back(entry->path());
    }
  }
  if (error) throw InputError("{}: cannot list all of it: {}", folder.string(), error.message());
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<std::string> read_if_text(const fs::path& path, Bytes limit, Strings& warnings) {
  try {
    return read_text(path, limit);
  } catch (const InputError& error) {
    warnings.push_back(fmt::format("skipping {}", error.what()));
    return std::nullopt;
  }
}

}  // namespace hatmpi
