#include "bundle/guard.hpp"

#include <fmt/format.h>

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

// With -p, bash reads no start-up file and passes exported functions on untouched.
constexpr const char* guard_template = R"sh(#!/bin/bash -p
# mpirun starts each rank through this script, and srun runs it before each task, so that a node
# which cannot read the rules stops the job at once. Otherwise its ranks would hang the others.
for file in {rules}; do
  [[ -r ${{0%/*}}/$file ]] && continue
  echo "hatmpi: error: $HOSTNAME cannot read ${{0%/*}}/$file, and all ranks must read the same rules" >&2
  exit 1
done
(($# > 1)) || exit 0
if [[ $1 != {runtime} ]]; then
  [[ ${{OMPI_COMM_WORLD_RANK-}} != 0 ]] ||
    echo "hatmpi: warning: the loaded bundle is for another Open MPI, so this job runs without it" >&2
{unsetting}fi
shift
# The program is looked for where mpirun itself looks.
program=$(PATH=${{OMPI_exec_path:+$OMPI_exec_path:}}$PATH:. type -P -- "$1") || program=$1
exec -a "$1" "$program" "${{@:2}}"
)sh";

}  // namespace

std::string guard_script(const Tuning& tuning, const Settings& settings) {
  Strings rules;
  std::string unsetting;
  for (const auto& [name, value] : settings.variables) {
    if (name.ends_with("_filename")) {
      rules.push_back(fs::path(value).filename());
      unsetting +=
          fmt::format("  [[ ! ${0} -ef ${{0%/*}}/{1} ]] || unset {0}\n", name, rules.back());
    } else {
      // A value that the user has exported since is theirs.
      unsetting += fmt::format("  [[ ${0} != {1} ]] || unset {0}\n", name, shell_quote(value));
    }
  }
  const bool is_prte = openmpi_of(tuning.machine) >= openmpi_5;
  return fmt::format(guard_template, fmt::arg("rules", join(rules, " ")),
                     fmt::arg("runtime", is_prte ? "prte" : "orte"),
                     fmt::arg("unsetting", unsetting));
}

}  // namespace hatmpi
