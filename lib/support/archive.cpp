#include "support/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "support/error.hpp"

namespace hatmpi {
namespace {

// Even a member that is not wanted must be unpacked to get past it.
constexpr int most_members = 10'000;
constexpr Bytes most_unpacked_bytes = GiB;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

std::string cause_in(const Archive& handle) {
  const char* cause = archive_error_string(handle.get());
  return cause != nullptr ? cause : "it is damaged";
}

}  // namespace

void write_archive(const fs::path& path, const FileSet& files) {
  std::string packed;
  const Archive writer(archive_write_new(), archive_free);
  const auto require = [&](la_ssize_t status) {
    if (status < ARCHIVE_OK) throw RunError("cannot pack {}: {}", path.string(), cause_in(writer));
  };
  const auto collect = [](archive*, void* text, const void* data, size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  require(archive_write_set_format_ustar(writer.get()));
  require(archive_write_add_filter_gzip(writer.get()));
  require(archive_write_set_options(writer.get(), "gzip:!timestamp"));
  require(archive_write_set_bytes_in_last_block(writer.get(), 1));
  require(archive_write_open(writer.get(), &packed, nullptr, collect, nullptr));
  for (const auto& [name, text] : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
    archive_entry_set_size(entry.get(), std::ssize(text));
    require(archive_write_header(writer.get(), entry.get()));
    require(archive_write_data(writer.get(), text.data(), text.size()));
  }
  require(archive_write_close(writer.get()));
  replace_file(path, packed);
}

FileSet read_archive(const fs::path& path, const Strings& names, Bytes limit) {
  const Archive reader(archive_read_new(), archive_free);
  const auto require = [&](bool is_fine) {
    if (!is_fine)
      throw InputError("{}: cannot be read as a .tar.gz archive: {}", path.string(),
                       cause_in(reader));
  };
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  require(archive_read_open_filename(reader.get(), path.c_str(), 64 * KiB) == ARCHIVE_OK);
  FileSet files;
  Bytes unpacked = 0;
  for (int members = 1;; ++members) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return files;
    require(status >= ARCHIVE_WARN);
    const Bytes size = archive_entry_size(entry);
    if (members > most_members || size > most_unpacked_bytes - unpacked) {
      throw InputError("{}: is over the limit of {} members and {} unpacked", path.string(),
                       most_members, format_bytes(most_unpacked_bytes));
    }
    unpacked += size;
    const char* member = archive_entry_pathname(entry);
    const std::string name = member != nullptr ? fs::path(member).filename().string() : "";
    if (archive_entry_filetype(entry) != AE_IFREG || !contains(names, name)) continue;
    if (files.contains(name)) throw InputError("{}: holds more than one {}", path.string(), name);
    if (size > limit)
      throw InputError("{}: {} is over the limit of {}", path.string(), name, format_bytes(limit));
    std::string& text = files[name] = std::string(size, '\0');
    require(archive_read_data(reader.get(), text.data(), text.size()) == size);
  }
}

}  // namespace hatmpi
