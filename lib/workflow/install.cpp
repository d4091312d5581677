#include "workflow/install.hpp"

#include "bundle/bundle.hpp"
#include "launch/visibility.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

bool can_ask_nodes(const Prefix& prefix, const Launcher& launcher) {
  return launcher.allocation.is_given() && !prefix.is_staged();
}

}  // namespace

fs::path usual_prefix(const Environment& environment) {
  const auto folder = openmpi_library_folder(environment);
  if (!folder)
    throw InputError("load the Open MPI module that the bundle is for, or give --prefix");
  return *folder / "hatmpi";
}

Manifest manifest_to_publish(const std::string& bundle, const std::string& required_module) {
  Manifest manifest = load_manifest(bundle);
  if (const Strings edited = edited_files(manifest, bundle); !edited.empty()) {
    throw InputError(
        "{} was edited by hand ({}), and installing writes every file afresh; emit it again",
        bundle, join(edited, ", "));
  }
  if (!manifest.program.empty()) {
    throw InputError(
        "{} was tuned on one program, and installing would give it to all; let that program's jobs "
        "source {}",
        bundle, (manifest.home / "env.sh").string());
  }
  if (has_control_character(required_module)) throw InputError("--requires must be one line");
  if (!required_module.empty()) manifest.required_module = required_module;
  return with_both_levels(manifest);
}

Manifest manifest_or_nothing(const Prefix& prefix, const std::string& id) {
  try {
    return prefix.manifest_of(id);
  } catch (const InputError& error) {
    log_warning(error.what());
    return {};
  }
}

Text unseen_rules(const std::vector<Manifest>& bundles, const Launcher& launcher, int nodes) {
  std::map<fs::path, std::string> files;
  for (const auto& bundle : bundles) files.merge(job_files_of(bundle));
  if (files.empty()) return {};
  const Strings blind = nodes_without(files, launcher, nodes);
  if (blind.empty()) return {};
  return fmt::format(
      "{} cannot read the rules in {}{}, and a job whose ranks read different rules hangs",
      join(blind, ","), bundles[0].home.string(), bundles.size() > 1 ? " or beside it" : "");
}

Text unseen_generations(const Prefix& prefix, const Strings& ids, Launcher launcher) {
  const Allocation& allocation = launcher.allocation;
  if (allocation.slurm_job && allocation.hosts.empty() &&
      !find_program("mpirun", launcher.environment))
    launcher.program = LaunchProgram::srun;
  if (!can_ask_nodes(prefix, launcher)) return {};
  std::vector<Manifest> manifests;
  for (const auto& id : ids)
    manifests.emplace_back(manifest_or_nothing(prefix, id)).home = prefix.home_of(id);
  return unseen_rules(manifests, launcher, allocation.nodes);
}

bool is_left_unchecked(const Prefix& prefix, const Launcher& launcher) {
  return !can_ask_nodes(prefix, launcher) &&
         !travels_with_openmpi(prefix.path(), launcher.environment);
}

}  // namespace hatmpi
