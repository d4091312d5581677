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
{fences}{watching}if [[ $1 != {runtime} ]]; then
  [[ ${{OMPI_COMM_WORLD_RANK-}} != 0 ]] ||
    echo "hatmpi: warning: the loaded bundle is for another Open MPI, so this job runs without it" >&2
{unsetting}fi
shift
# The program is looked for where mpirun itself looks.
program=$(PATH=${{OMPI_exec_path:+$OMPI_exec_path:}}$PATH:. type -P -- "$1") || program=$1
exec -a "$1" "$program" "${{@:2}}"
)sh";

// Slurm has no switch that ends a step for this cause alone, and its kill-on-bad-exit would change
// jobs that do not use MPI. sstat costs no step, so a healthy job gets none added.
constexpr const char* step_watcher =
    R"sh(# Under srun, a node that cannot even run this script fails alone, and the other tasks would wait for
# it. So when a node drops out early, the first and the last node look for that cause.
task_outlasts() { timeout "$1" tail --pid=$PPID --sleep-interval=0.1 -f /dev/null; (($? == 124)); }
end_step_if_unseen() {
  local step=$SLURM_JOB_ID.$SLURM_STEP_ID nodes=$SLURM_STEP_NUM_NODES list=$SLURM_STEP_NODELIST name blind
  lacks_a_node() { (($(sstat --noheader --parsable2 --pidformat --jobs="$step" | grep -c '|[0-9,]\+$') < nodes)); }
  task_outlasts 2 && { lacks_a_node || { task_outlasts 20 && lacks_a_node; }; } || return
  for name in "${!SLURM_@}" "${!SRUN_@}"; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
  blind=$(HATMPI_PROLOG=off srun --jobid="${step%.*}" --job-name=hatmpi-guard --overlap --mpi=none --nodes="$nodes" \
    --ntasks="$nodes" --nodelist="$list" /bin/sh -c '"$0" --check || echo "blind $SLURMD_NODENAME"' "$0" |
    sed -n 's/^blind //p' | sort | paste -s -d ,)
  [[ -n $blind ]] || return
  echo "hatmpi: error: $blind cannot read ${0%/*}, and all ranks must read the same rules" >>"/proc/$PPID/fd/2"
  scancel "$step"
}
if (($# < 2)); then
  if (($# == 0 && SLURM_STEP_NUM_NODES > 1 && SLURM_LOCALID == 0 && SLURM_NODEID % (SLURM_STEP_NUM_NODES - 1) == 0)); then
    # Slurm kills the prolog's own process group.
    set -m
    end_step_if_unseen </dev/null >/dev/null 2>&1 &
  fi
  exit 0
fi
)sh";

// Under srun this script is a task prolog, which changes the environment by what it prints. A step
// on one node may be a shell, from which a job of any size can follow.
std::string fences_for(const Tuning& tuning) {
  std::string text;
  for (const auto& setting : tuning.settings()) {
    if (!setting.most_ranks) continue;
    for (const auto& [name, value] : setting.variables) {
      text += fmt::format(
          R"sh(# Jobs of more than {ranks} ranks were not measured, and could fail with this value.
if [[ ${name} != {beyond} ]]; then :
elif (($# >= 2 && OMPI_COMM_WORLD_SIZE > 0 && OMPI_COMM_WORLD_SIZE <= {ranks})); then export {name}={value}
elif (($# == 0 && SLURM_STEP_NUM_NODES > 1 && SLURM_STEP_NUM_TASKS <= {ranks})); then echo export {name}={value}
fi
)sh",
          fmt::arg("ranks", *setting.most_ranks), fmt::arg("name", name),
          fmt::arg("beyond", shell_quote(setting.beyond.at(name))),
          fmt::arg("value", shell_quote(value)));
    }
  }
  return text;
}

}  // namespace

std::string guard_script(const Tuning& tuning, const Settings& settings) {
  Strings rules;
  std::string unsetting;
  for (const auto& [name, value] : settings.all_variables()) {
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
                     fmt::arg("fences", fences_for(tuning)), fmt::arg("watching", step_watcher),
                     fmt::arg("unsetting", unsetting));
}

}  // namespace hatmpi
