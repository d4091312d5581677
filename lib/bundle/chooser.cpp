#include "bundle/chooser.hpp"

#include <fmt/format.h>

#include "bundle/loaders.hpp"

namespace hatmpi {
namespace {

// When none fits, the first one's own script says why.
constexpr const char* chooser_ending =
    R"sh([ "$mode" != --stack ] || exec /bin/sh "$1/preflight.sh" --stack
home=$1 module=$2
while [ $# -gt 0 ]; do
  if [ -n "$(HATMPI_VARIABLES='' /bin/sh "$1/preflight.sh" 2>/dev/null)" ]; then
    home=$1 module=$2
    break
  fi
  shift 2
done
[ "$mode" != --home ] || exec printf '%s\n' "$home"

[ -z "${HATMPI_VARIABLES-}" ] || exec /bin/sh "$home/preflight.sh"
. "$home/env.sh"
[ -n "${HATMPI_VARIABLES-}" ] || exit 0
echo ok
[ -z "$module" ] || printf '%s\n' HATMPI_REQUIRES "$module"
for name in $HATMPI_VARIABLES; do printf '%s\n' "$name" "$(printenv "$name")"; done
)sh";

std::string chooser_script(const std::vector<Candidate>& candidates) {
  Strings words;
  for (const auto& [home, required_module] : candidates)
    append(words, {home.string(), required_module});
  return fmt::format(
      "# Picks the generation for the MPI that is loaded. It prints that folder with --home, and\n"
      "# otherwise the variables that the generation sets.\nmode=${{1-}}\nset -- {}\n{}",
      shell_line(words), chooser_ending);
}

}  // namespace

std::string versions_required_by(const std::string& preflight) {
  std::string versions;
  for (const auto& line : lines_of(preflight)) {
    if (line.starts_with("require ")) versions += line.substr(0, line.find('"'));
  }
  return versions;
}

std::string chooser_module(const std::string& name) { return name + "-by-mpi"; }
fs::path chooser_folder(const std::string& name) { return fs::path("by-mpi") / name; }

FileSet chooser_files(const fs::path& prefix, const std::string& name,
                      const std::vector<Candidate>& candidates) {
  const fs::path folder = chooser_folder(name);
  const Settings settings{
      .home = prefix / folder,
      .comments = {"Written by hatmpi install. It loads the bundle for the MPI that is loaded."},
      .marker = "HATMPI_CHOOSER"};
  return {{folder / preflight_file, chooser_script(candidates)},
          {folder / "env.sh", sh_chooser(settings)},
          {folder / "env.csh", csh_chooser(settings)},
          {"modulefiles/hatmpi/" + chooser_module(name) + ".lua", lua_modulefile(settings)},
          {"modulefiles-tcl/hatmpi/" + chooser_module(name), tcl_modulefile(settings)}};
}

}  // namespace hatmpi
