#!/bin/bash
# A Slurm TaskProlog that picks or clears hatmpi's settings by partition. `hatmpi install` puts it in
# the prefix. The file `partitions` beside it has one "partition bundle-name" per line; the name "-"
# clears the settings, and a partition that is not listed is left alone.
prefix=$(dirname "$0")

# hatmpi's own launches compare with and without a bundle.
[[ ${HATMPI_PROLOG-} == off || ! -r $prefix/partitions ]] && exit 0
name=$(awk -v wanted="${SLURM_JOB_PARTITION-}" '{sub(/\r$/, "")} $1 == wanted {print $2; exit}' "$prefix/partitions")
[[ -n $name ]] || exit 0

# Every task of a job must get the same generation, even if the default moves meanwhile.
generation_at_job_start() {
  local link started=${SLURM_JOB_START_TIME:-$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %S)}
  for link in "$prefix/history/$name"/*; do
    [[ -L $link ]] && (($(stat -c %Y "$link") < started)) && chosen=$link
  done
}

chosen=
[[ $name == - ]] || generation_at_job_start
# A step inherits what the batch script got, and the user may have changed a value since.
if [[ -n $chosen && ${HATMPI_BUNDLE-} -ef $chosen && -n $(HATMPI_VARIABLES='' sh "$chosen/preflight.sh" 2>/dev/null) ]]; then
  exit 0
fi

read -ra before <<<"${HATMPI_VARIABLES-}"
# shellcheck source=/dev/null
if [[ -n $chosen ]]; then source "$chosen/env.sh" 2>/dev/null; else source "$prefix/unload.sh"; fi
read -ra after <<<"${HATMPI_VARIABLES-}"
for variable in HATMPI_VARIABLES "${before[@]}" "${after[@]}" "${before[@]/#/HATMPI_SAVED_}" "${after[@]/#/HATMPI_SAVED_}"; do
  if [[ -v $variable ]]; then echo "export $variable=${!variable}"; else echo "unset $variable"; fi
done
