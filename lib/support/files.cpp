#include "support/files.hpp"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  throw RunError("cannot write {}: {}", path.string(), std::strerror(error));
}

// Returns errno, or 0. A failed write is cut off again.
int write_at_end(const fs::path& path, std::string_view text, bool sync) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  const off_t start = ::lseek(file, 0, SEEK_END);
  int error = 0;
  while (!text.empty() && error == 0) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(static_cast<size_t>(written));
    else if (errno != EINTR)
      error = errno;
  }
  if (error == 0 && sync && ::fsync(file) != 0) error = errno;
  if (error != 0 && ::ftruncate(file, start) != 0) error = errno;
  if (::close(file) != 0 && error == 0) error = errno;
  return error;
}

fs::path staging_name(const fs::path& path) {
  return path.parent_path() / fmt::format(".{}.{}.new", path.filename().string(), ::getpid());
}

}  // namespace

std::string read_bytes(const fs::path& path, Bytes limit) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw InputError("{}: is a folder, not a file", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: {}", path.string(), std::strerror(errno));
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= static_cast<std::uintmax_t>(limit)) return;
    throw InputError("{}: larger than the limit of {}", path.string(), format_bytes(limit));
  };
  if (fs::is_regular_file(path, ignored)) check_size(fs::file_size(path));
  std::string content;
  std::array<char, 65536> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    content.append(block.data(), static_cast<size_t>(file.gcount()));
    check_size(content.size());
  }
  return content;
}

std::string read_text(const fs::path& path, Bytes limit) {
  std::string text = read_bytes(path, limit);
  if (text.find('\0') != std::string::npos) {
    throw InputError("{}:1: not UTF-8 text (UTF-16 or binary?); save it as UTF-8", path.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::optional<std::string> read_attribute(const fs::path& path) {
  std::array<char, 4096> page{};
  std::ifstream(path).getline(page.data(), page.size());
  std::string value = trim(page.data());
  if (value.empty()) return std::nullopt;
  return value;
}

void replace_files(const fs::path& folder, const FileSet& files) {
  try {
    for (const auto& [name, content] : files) {
      const fs::path path = folder / name;
      std::error_code error;
      fs::create_directories(path.parent_path(), error);
      if (error) fail_to_write(path, error.value());
      if (fs::is_directory(path)) fail_to_write(path, EISDIR);
      fs::remove(staging_name(path));
      if (const int failed = write_at_end(staging_name(path), content, true)) {
        fail_to_write(path, failed);
      }
    }
  } catch (...) {
    std::error_code ignored;
    for (const auto& file : files) fs::remove(staging_name(folder / file.first), ignored);
    throw;
  }
  for (const auto& file : files) fs::rename(staging_name(folder / file.first), folder / file.first);
}

void replace_file(const fs::path& path, std::string content) {
  const fs::path full = absolute_path(path);
  // Renaming would replace a device or pipe, such as /dev/stdout, rather than write to it.
  if (fs::is_other(full) || full == "/dev/stdout") {
    if (!(std::ofstream(full, std::ios::app) << content << std::flush)) fail_to_write(full, errno);
    return;
  }
  replace_files(full.parent_path(), {{full.filename().string(), std::move(content)}});
}

void append_to_file(const fs::path& path, std::string_view text) {
  if (const int error = write_at_end(path, text, false)) fail_to_write(path, error);
}

fs::path absolute_path(const fs::path& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::erase_if(entries,
                [](const fs::path& path) { return path.filename().string().starts_with('.'); });
  std::sort(entries.begin(), entries.end());
  return entries;
}

fs::path this_program() { return fs::read_symlink("/proc/self/exe"); }

std::string sha256(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = (absolute_path(parent) / ".hatmpi-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) fail_to_write(parent, errno);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FolderLock::FolderLock(const fs::path& folder, Need need)
    : descriptor_(::open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(folder / ".lock", errno);
  // A file without a name is one that its last holder removed after we opened it.
  struct stat status {};
  const bool locked = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  const int error = locked ? EWOULDBLOCK : errno;
  if (locked && ::fstat(descriptor_, &status) == 0 && status.st_nlink > 0) return;
  if (error != EWOULDBLOCK && need == Need::where_possible) return;
  ::close(descriptor_);
  if (error == EWOULDBLOCK) throw InputError("{} is in use by another hatmpi run", folder.string());
  throw RunError("cannot lock {}: {}; use a file system with flock", folder.string(),
                 std::strerror(error));
}

FolderLock::~FolderLock() {
  std::error_code ignored;
  fs::remove(fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor_), ignored), ignored);
  ::close(descriptor_);
}

}  // namespace hatmpi
