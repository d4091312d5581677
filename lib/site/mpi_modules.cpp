#include "site/mpi_modules.hpp"

#include <fmt/format.h>

#include "launch/loaded_bundle.hpp"
#include "openmpi/releases.hpp"
#include "workload/own_stack.hpp"

namespace hatmpi {
namespace {

constexpr int no_module_system = 99;
// A shell that is not the user's own may lack the function, but both tools name their program.
constexpr const char* load_and_print = R"sh(
if ! command -v module >/dev/null; then
  [ -n "${LMOD_CMD:-$MODULES_CMD}" ] || exit 99
  module() { eval "$("${LMOD_CMD:-$MODULES_CMD}" bash "$@")"; }
fi
for name; do module load "$name" >&2 || exit 1; done
exec env -0)sh";

Environment parse_environment(const std::string& listing) {
  Environment environment;
  for (size_t start = 0, end = 0; (end = listing.find('\0', start)) != std::string::npos;
       start = end + 1) {
    if (const size_t equals = listing.find('=', start); equals < end)
      environment[listing.substr(start, equals - start)] =
          listing.substr(equals + 1, end - equals - 1);
  }
  return environment;
}

bool has_loaded(const Environment& environment, const Strings& modules) {
  const std::string loaded = ":" + variable(environment, "LOADEDMODULES").value_or("") + ":";
  return std::all_of(modules.begin(), modules.end(), [&](const std::string& module) {
    return has_text(loaded, ":" + module + ":") || has_text(loaded, ":" + module + "/");
  });
}

// Such as OpenMPI/4.1.5-GCC-12.3.0 or openmpi4/gcc-12.2/4.1.6.
Text version_in_name(const std::string& label) {
  constexpr int beyond_open_mpis_versions = 8;
  const size_t start = std::min(label.find("openmpi"), label.find("ompi/"));
  for (const auto& word : split(label.substr(std::min(start, label.size())), "/-_ ")) {
    const auto version = parse_version(word);
    if (version && has_text(word, ".") && version->major < beyond_open_mpis_versions) return word;
  }
  return {};
}

FoundMpi as_described(const SiteMpi& mpi) {
  const Text version = mpi.openmpi ? mpi.openmpi : version_in_name(lower(mpi.label()));
  if (!version) {
    mpi.source.fail(
        fmt::format("there are no modules here, and {0} does not show its Open MPI; write "
                    "{{module: {0}, openmpi: VERSION}}",
                    mpi.label()));
  }
  return {.openmpi = version, .ucx = mpi.ucx};
}

}  // namespace

FoundMpi MpiModules::look_for(const SiteMpi& mpi) const {
  if (mpi.modules.empty()) return {environment_};
  Strings words{"bash", "-c", load_and_print, "bash"};
  append(words, mpi.modules);
  const Outcome outcome = run({words, environment_}, 300);
  // The MPI's module may load a bundle.
  const Environment environment = without_bundle(parse_environment(outcome.output));
  if (outcome.status != 0 || !has_loaded(environment, mpi.modules)) {
    if (outcome.status == no_module_system || mpi.openmpi) return as_described(mpi);
    mpi.source.fail(
        fmt::format("{} cannot be loaded: {}", mpi.label(), last_words(outcome.errors)));
  }
  const auto [openmpi, ucx] = stack_on_path(environment);
  if (!openmpi) mpi.source.fail(mpi.label() + " puts no ompi_info on the PATH");
  return {environment, find_program("ompi_info", environment).value().string(), openmpi, ucx};
}

const FoundMpi& MpiModules::find(const SiteMpi& mpi) {
  if (!found_.contains(mpi.modules)) found_[mpi.modules] = look_for(mpi);
  const FoundMpi& found = found_.at(mpi.modules);
  if (found.openmpi && parse_version(*found.openmpi) < oldest_openmpi)
    mpi.source.fail(fmt::format("Open MPI {} is older than the oldest that hatmpi supports, 4.1",
                                *found.openmpi));
  return found;
}

}  // namespace hatmpi
