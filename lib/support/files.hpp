#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/units.hpp"

namespace hatmpi {

namespace fs = std::filesystem;

// File contents by path relative to a folder.
using FileSet = std::map<std::string, std::string>;

// Throws InputError when the file is missing, unreadable or larger than the limit.
std::string read_bytes(const fs::path& path, Bytes limit);
// As read_bytes, for UTF-8 text with or without a byte order mark.
std::string read_text(const fs::path& path, Bytes limit);
// The trimmed content of a kernel attribute, or nothing when it is absent or empty.
std::optional<std::string> read_attribute(const fs::path& path);

// In order, without hidden ones. Empty when there is no such folder.
std::vector<fs::path> visible_entries(const fs::path& folder);

// Writes every file beside its place before renaming any, so that a failure changes nothing.
void replace_files(const fs::path& folder, const FileSet& files);
void replace_file(const fs::path& path, std::string content);
// Appends all of the text or none of it.
void append_to_file(const fs::path& path, std::string_view text);

// Absolute, without a trailing slash, and with symbolic links left as the user wrote them.
fs::path absolute_path(const fs::path& path);
fs::path this_program();
std::string sha256(std::string_view content);

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Exclusive use of a folder. The kernel releases the lock however the process ends.
class FolderLock {
 public:
  // Some parallel file systems are mounted without flock.
  enum class Need { always, where_possible };
  explicit FolderLock(const fs::path& folder, Need need = Need::always);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace hatmpi
