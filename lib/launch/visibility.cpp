#include "launch/visibility.hpp"

#include <sys/vfs.h>

#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr const char* answer_tag = "@hatmpi-files";

bool is_on_shared_file_system(const fs::path& path) {
  // NFS, Lustre, GPFS, BeeGFS, CephFS, PanFS and WekaFS.
  constexpr std::array<std::uint32_t, 7> shared{0x6969,     0x0BD00BD0, 0x47504653, 0x19830326,
                                                0x00C36400, 0xAAD7AAEA, 0x18031977};
  struct statfs status {};
  return ::statfs(path.c_str(), &status) == 0 &&
         contains(shared, static_cast<std::uint32_t>(status.f_type));
}

}  // namespace

Strings nodes_without(const std::map<fs::path, std::string>& files, const Launcher& launcher,
                      int nodes) {
  Strings words{
      "/bin/sh", "-c",
      R"(printf '%s  %s\n' "$@" | sha256sum -c --status 2>/dev/null; echo "$0" $? `uname -n`)",
      answer_tag};
  for (const auto& [path, checksum] : files) append(words, {checksum, path.string()});
  const Outcome outcome =
      run(launcher.command({nodes, 1, false, false}, words), 60 + seconds_to_start(nodes));
  int answers = 0;
  Strings blind;
  for (const auto& line : lines_of(outcome.output)) {
    const Strings fields = split(line.substr(std::min(line.find(answer_tag), line.size())));
    if (fields.size() != 3) continue;
    ++answers;
    if (fields[1] != "0") blind.push_back(fields[2]);
  }
  if (answers != nodes) {
    throw RunError("{} reached {} of {} nodes: {}", name_of(launcher.program), answers, nodes,
                   outcome.timed_out ? "it timed out" : last_words(outcome.errors));
  }
  std::sort(blind.begin(), blind.end());
  return blind;
}

std::optional<fs::path> openmpi_library_folder(const Environment& environment) {
  constexpr std::string_view key = "path:libdir:";
  if (!find_program("ompi_info", environment)) return std::nullopt;
  for (const auto& line :
       lines_of(run({{"ompi_info", "--path", "libdir", "--parsable"}, environment}, 120).output)) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return std::nullopt;
}

bool travels_with_openmpi(const fs::path& path, const Environment& environment) {
  if (!is_on_shared_file_system(path)) return false;
  const auto folder = openmpi_library_folder(environment);
  return folder && fs::weakly_canonical(path).string().starts_with(
                       (fs::weakly_canonical(*folder) / "").string());
}

}  // namespace hatmpi
