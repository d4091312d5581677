#include "launch/ucx_of_openmpi.hpp"

#include "launch/loader_scripts.hpp"

namespace hatmpi {

UcxInstallation find_ucx_of_openmpi(const Environment& environment) {
  const std::string script =
      loader_script("stack.sh") + R"sh(find_ucx_info; printf '%s\n' "$libucp" "$found")sh";
  const Strings lines = lines_of(run({{"/bin/sh", "-c", script}, environment}, 120).output);
  const auto path_in = [&](size_t line) -> std::optional<fs::path> {
    if (line >= lines.size() || lines[line].empty()) return std::nullopt;
    // Only the folder is resolved: the program may be a link to a wrapper that goes by its name.
    return fs::canonical(fs::absolute(lines[line]).parent_path()) /
           fs::path(lines[line]).filename();
  };
  return {path_in(0), path_in(1)};
}

}  // namespace hatmpi
