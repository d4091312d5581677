#include "bundle/preflight.hpp"

#include <fmt/format.h>

#include "launch/ucx_of_openmpi.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

constexpr const char* opening = R"sh(if [ "${1-}" = --stack ]; then
  printf '%s\n' "$(command -v ompi_info):$(openmpi_libucp)"
  exit 0
fi
refuse() {
  echo "hatmpi: warning: setting nothing, because $1" >&2
  exit 0
}
require() {
  case $3 in
    "$2" | "$2"[!0-9]*) ;;
    '') [ -z "$4" ] || refuse "the version of $1 is unknown without $4 on the PATH; load the MPI module first" ;;
    *) refuse "the bundle is for $1 $2 and this is $1 $3" ;;
  esac
}
case ${HATMPI_DISABLE-} in '' | 0) ;; *) refuse "HATMPI_DISABLE is set" ;; esac
[ -z "${HATMPI_VARIABLES-}" ] || refuse "another bundle is loaded"
)sh";

constexpr const char* users_list = R"sh(list=${OMPI_MCA_mca_base_env_list-}
[ -n "$list" ] || list=$(sed -n 's/^ *mca_base_env_list *= *//p' "${HOME-}/.openmpi/mca-params.conf" 2>/dev/null | tail -n 1)
)sh";

bool sets_ucx(const Tuning& tuning) {
  return std::any_of(tuning.settings().begin(), tuning.settings().end(), [](const auto& setting) {
    return setting.sets_any("UCX_") || setting.sets_any("OMPI_MCA_pml_ucx");
  });
}

// A value that differs from the site's is the user's, and then the whole setting is left out.
std::string launch_settings(const Tuning& tuning, const Settings& settings) {
  std::string text;
  Environment left = settings.unless_set;
  for (const auto& setting : tuning.settings()) {
    Strings tests;
    Strings pairs;
    for (const auto& entry : exported_by(setting)) {
      const auto ours = left.extract(entry.first);
      if (!ours) continue;
      const auto sites = tuning.machine.site_settings.find(entry.first);
      const bool has_own = sites != tuning.machine.site_settings.end();
      tests.push_back(fmt::format("is_free \"${{{}-}}\" {}", entry.first,
                                  shell_quote(has_own ? sites->second.value : "")));
      append(pairs, {entry.first, shell_quote(ours.mapped())});
    }
    if (!tests.empty())
      text +=
          fmt::format("if {}; then printf '%s\\n' {}; fi\n", join(tests, " && "), join(pairs, " "));
  }
  return text.empty() ? text : "is_free() { [ -z \"$1\" ] || [ \"$1\" = \"$2\" ]; }\n" + text;
}

std::string version_checks(const Tuning& tuning, Dialect dialect) {
  const Version openmpi = openmpi_of(tuning.machine);
  const auto series = [](const Version& version) {
    return fmt::format("{}.{}", version.major, version.minor);
  };
  // Request limits came in the middle of a series, and an older release would drop the whole file.
  std::string text = fmt::format(
      "require 'Open MPI' {} \"$(ompi_info --version 2>/dev/null | sed -n '1s/^Open MPI v//p')\" "
      "ompi_info\n",
      dialect == Dialect::classic_v2 ? to_string(openmpi) : series(openmpi));
  if (const auto ucx = ucx_of(tuning.machine)) {
    text += fmt::format(
        "require UCX {} \"$(\"$(openmpi_ucx_info)\" -v 2>/dev/null | sed -n "
        "'1s/^[^0-9]*\\([0-9.]*\\).*/\\1/p')\" {}\n",
        // Only its own variables depend on UCX's version, and one that it cannot parse aborts every
        // job.
        series(*ucx), tuning.thresholds.live || sets_ucx(tuning) ? "ucx_info" : "''");
  }
  return text;
}

// Names only, so that a value which the user exports later is the one that travels.
std::string forwarding(const Tuning& tuning, const Settings& settings) {
  std::string text = users_list;
  if (const Text& site_list = tuning.machine.stack.env_list)
    text += fmt::format("[ -n \"$list\" ] || list={}\n", shell_quote(*site_list));
  text += "gap=${OMPI_MCA_mca_base_env_list_delimiter:-;}\n";
  const std::string extend_list =
      fmt::format("printf '%s\\n' OMPI_MCA_mca_base_env_list \"${{list:+$list$gap}}{}\"",
                  join(settings.to_forward, "${gap}"));
  if (openmpi_of(tuning.machine) >= openmpi_5) {
    return text + extend_list +
           "\n# This route holds even when the user replaces that list afterwards.\n" +
           fmt::format("printf '%s\\n' {0} \"${{{0}:-OMPI_*,OPAL_*}},{1}\"\n",
                       "PMIX_MCA_pmdl_ompi_include_envars", join(settings.to_forward, ","));
  }
  Strings assignments;
  for (const auto& name : settings.to_forward)
    assignments.push_back(name + "=" + settings.all_variables().at(name));
  const std::string otherwise =
      survives_ssh_launch(settings.home)
          ? fmt::format("printf '%s\\n' {0} \"${{{0}:+${0},}}{1}\"",
                        "OMPI_MCA_mca_base_envar_file_prefix",
                        (settings.job_files / forward_file).string())
          : fmt::format("printf '%s\\n' {0} \"env {1} ${{{0}:-orted}}\"",
                        "OMPI_MCA_orte_launch_agent", join(assignments, " "));
  return text + fmt::format(
                    "# mpirun 4.1 aborts when that list meets a -x, so it is used only if it is in "
                    "use already.\n"
                    "if [ -n \"$list\" ]; then\n  {}\nelse\n  {}\nfi\n",
                    extend_list, otherwise);
}

// Both runtimes get the guard, since the user may load another MPI afterwards.
std::string guarding(const Settings& settings) {
  // mpirun splits its agent at spaces, and pastes it into an ssh command.
  if (!survives_ssh_launch(settings.home)) return {};
  return fmt::format("guard={}\n", (settings.job_files / guard_file).string()) +
         R"sh([ ! -x "$guard" ] || [ -n "${SLURM_TASK_PROLOG-}" ] || printf '%s\n' SLURM_TASK_PROLOG "$guard"
# Through bash, because mpirun 4.1 exits with 0 when another node cannot find the agent itself.
guard="/bin/bash -p $guard"
printf '%s\n' OMPI_MCA_orte_fork_agent "$guard orte${OMPI_MCA_orte_fork_agent:+ $OMPI_MCA_orte_fork_agent}"
printf '%s\n' PRTE_MCA_odls_base_exec_agent "$guard prte${PRTE_MCA_odls_base_exec_agent:+ $PRTE_MCA_odls_base_exec_agent}"
)sh";
}

}  // namespace

std::string preflight_script(const Tuning& tuning, const Settings& settings, Dialect dialect) {
  std::string text = "# Run by env.sh, env.csh and the modulefiles before they set anything.\n";
  text += std::string(ucx_finding_functions) + opening;
  text += fmt::format("[ -r {} ] || refuse \"the bundle's rules file cannot be read\"\n",
                      shell_quote((settings.job_files / rules_file).string()));
  text += version_checks(tuning, dialect) + "echo ok\n" + launch_settings(tuning, settings) +
          guarding(settings);
  return settings.to_forward.empty() ? text : text + forwarding(tuning, settings);
}

}  // namespace hatmpi
