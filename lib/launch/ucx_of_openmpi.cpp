#include "launch/ucx_of_openmpi.hpp"

namespace hatmpi {

// The pml is either a file of its own below libmpi's folder, or a part of libmpi.
const char* const ucx_finding_functions = R"sh(loaded_by() {
  ldd "$2" 2>/dev/null | sed -n "s/^[[:space:]]*$1[^ ]* => \\(\\/.*\\) (0x.*/\\1/p" | head -n 1
}
openmpi_libucp() {
  ompi_info=$(command -v ompi_info) || return 0
  libmpi=$(loaded_by 'libmpi\.so' "$ompi_info" 2>/dev/null)
  [ -n "$libmpi" ] || return 0
  for pml in "${libmpi%/*}"/openmpi/mca_pml_ucx.so "${libmpi%/*}"/openmpi/lib/openmpi*/mca_pml_ucx.so "$ompi_info"; do
    [ -e "$pml" ] && break
  done
  loaded_by 'libucp\.so' "$pml"
}
openmpi_ucx_info() {
  libucp=$(openmpi_libucp)
  [ -n "$libucp" ] || { command -v ucx_info; return 0; }
  for tool in "${libucp%/*}/../bin/ucx_info" "${libucp%/*}/../../bin/ucx_info" "$(command -v ucx_info)"; do
    if [ "$(loaded_by 'libucp\.so' "$tool")" -ef "$libucp" ]; then
      printf '%s\n' "$tool"
      return 0
    fi
  done
}
)sh";

UcxInstallation find_ucx_of_openmpi(const Environment& environment) {
  const std::string script = std::string(ucx_finding_functions) +
                             R"sh(printf '%s\n' "$(openmpi_libucp)" "$(openmpi_ucx_info)")sh";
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
