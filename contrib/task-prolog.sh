#!/bin/bash
# A Slurm TaskProlog that picks or clears hatmpi's settings by partition. `hatmpi install` puts it in
# the prefix. The file `partitions` beside it has one "partition bundle-name" per line; the name "-"
# clears the settings, and a partition that is not listed is left alone.
prefix=$(dirname "$0")

# hatmpi's own launches compare with and without a bundle.
[[ ${HATMPI_PROLOG-} == off || ! -r $prefix/partitions ]] && exit 0
name=$(awk -v wanted="${SLURM_JOB_PARTITION-}" '{sub(/\r$/, "")} $1 == wanted {print $2; exit}' "$prefix/partitions")
[[ -n $name ]] || exit 0

# A task without the rules would hang those that have them, or corrupt their data. So when this task
# cannot be sure to get the same as the others, it ends the step.
give_up() {
  local message="hatmpi: error: the task prolog on $HOSTNAME $1, so this task could get other rules than the rest of its job"
  echo "print $message"
  echo "$message" >&2
  [[ -z ${SLURM_STEP_ID-} ]] || timeout 5 scancel --signal=TERM "$SLURM_JOB_ID.$SLURM_STEP_ID" >&2
  exit 1
}

# Slurm sets the variable from release 23.02 on.
job_start() {
  local attempt answer=${SLURM_JOB_START_TIME-}
  for attempt in 0 1 2; do
    [[ $answer =~ ^[0-9]+$ ]] && break
    sleep "0.$((attempt * 4))"
    answer=$(SLURM_TIME_FORMAT=%s timeout 10 squeue -h -j "$SLURM_JOB_ID" -o %S | head -n 1)
  done
  [[ $answer =~ ^[0-9]+$ ]] && echo "$answer"
}

require_readable() {
  [[ -r $1/env.sh && -r $1/preflight.sh && -r $1/coll_tuned.rules ]] || give_up "cannot read the bundle $1"
}

fits_the_mpi() { [[ -n $(HATMPI_VARIABLES='' sh "$1/preflight.sh" 2>/dev/null) ]]; }

# Of the generations, the latest first, this keeps one for each MPI.
keep_one_per_mpi() {
  local link line versions seen=$'\n'
  for link; do
    [[ -r $link/preflight.sh ]] || continue
    versions=
    while IFS= read -r line; do [[ $line != 'require '* ]] || versions+=${line%%\"*}; done <"$link/preflight.sh"
    [[ $seen == *$'\n'"$versions"$'\n'* ]] || active+=("$link")
    seen+=$versions$'\n'
  done
}

# Every task of a job must get the same generation, even if the default moves meanwhile.
choose_generation() {
  local link activated started earlier=() active=()
  [[ -e $prefix/history/$name ]] || return 0
  started=$(job_start) || give_up "cannot learn from squeue when the job started"
  for link in "$prefix/history/$name"/*; do
    activated=$(stat -c %Y "$link") || give_up "cannot read $prefix/history/$name"
    ((activated < started)) && earlier=("$link" "${earlier[@]}")
  done
  ((${#earlier[@]})) || return 0
  chosen=${earlier[0]}
  require_readable "$chosen"
  keep_one_per_mpi "${earlier[@]}"
  ((${#active[@]} > 1)) || return 0
  for link in "${active[@]}"; do
    require_readable "$link"
    fits_the_mpi "$link" && chosen=$link && break
  done
}

chosen=
[[ $name == - ]] || choose_generation
# A step inherits what the batch script got, and the user may have changed a value since.
if [[ -n $chosen && ${HATMPI_BUNDLE-} -ef $chosen ]] && fits_the_mpi "$chosen"; then
  exit 0
fi

read -ra before <<<"${HATMPI_VARIABLES-}"
# shellcheck source=/dev/null
if [[ -n $chosen ]]; then source "$chosen/env.sh" 2>/dev/null; else source "$prefix/unload.sh"; fi
read -ra after <<<"${HATMPI_VARIABLES-}"
for variable in HATMPI_VARIABLES "${before[@]}" "${after[@]}" "${before[@]/#/HATMPI_SAVED_}" "${after[@]/#/HATMPI_SAVED_}"; do
  if [[ -v $variable ]]; then echo "export $variable=${!variable}"; else echo "unset $variable"; fi
done
