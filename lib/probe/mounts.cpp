#include "probe/mounts.hpp"

#include "support/regex.hpp"

namespace hatmpi {
namespace {

struct Mount {
  std::string folder;
  std::string type;
  Count bytes;
};

Count size_among(const std::string& options) {
  for (const auto& option : split(options, "(,)")) {
    if (option.starts_with("size=")) return parse_bytes(option.substr(5));
  }
  return std::nullopt;
}

std::optional<Mount> mount_in(const Strings& words) {
  const size_t count = words.size();
  if (count == 6 && words[1] == "on" && words[3] == "type")
    return Mount{words[2], words[4], size_among(words[5])};
  if (count == 6 && words[1].starts_with('/') && words[4] == "0")
    return Mount{words[1], words[2], size_among(words[3])};
  if ((count != 6 && count != 7) || !words[count - 2].ends_with('%')) return std::nullopt;
  // df counts in KiB unless it prints units. Without -T, only the source tells of NFS.
  const std::string& size = words[count - 5];
  return Mount{words.back(),
               count == 7                 ? words[1]
               : has_text(words[0], ":/") ? "a network file system"
                                          : "",
               parse_bytes(parse_integer(size) ? size + "k" : size)};
}

}  // namespace

void Mounts::read(const std::string& line) {
  static const Regex assignment(R"(^(export +|declare +-x +)?TMPDIR=["']?(/[^"' ]*))");
  if (!has_text(line, "/")) return;
  if (const Text folder = has_text(line, "TMPDIR=") ? assignment.find(line, 2) : std::nullopt)
    temporary_folder_ = *folder;
  const auto mount = has_text(line, " /") ? mount_in(split(line)) : std::nullopt;
  if (!mount) return;
  file_systems_[mount->folder == "/" ? "/" : mount->folder + "/"] = mount->type;
  // A size of zero stands for no limit.
  if (mount->folder == "/dev/shm") shm_bytes_ = mount->bytes > 0 ? mount->bytes : std::nullopt;
}

void Mounts::apply_to(Machine& machine) const {
  static const Regex shared(
      "^(nfs4?|lustre|gpfs|beegfs|cifs|ceph|panfs|wekafs|dvs|a network file system)$");
  machine.system.shm_bytes = shm_bytes_;
  // In this order, the last one that holds the folder is the innermost.
  std::string type;
  for (const auto& entry : file_systems_) {
    if ((temporary_folder_ + "/").starts_with(entry.first)) type = entry.second;
  }
  if (shared.is_in(type)) machine.system.shared_tmpdir = type;
}

}  // namespace hatmpi
