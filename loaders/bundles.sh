# shellcheck shell=sh
# Which bundle of settings.txt is for this partition, this MPI and this job.

list_names() {
  all_names=
  while read -r key text; do
    [ "$key" != known ] || all_names="$all_names $text"
  done <"$data"
}

# The site's own file comes before the partitions of a site file.
choose_by_partitions_file() {
  [ -n "$partition" ] && [ -e "$partitions" ] || return 1
  [ -r "$partitions" ] || refuse "$partitions cannot be read"
  list_names
  answer=$(read_partitions "$partitions" "$all_names" "$partition")
  case $answer in
    '') return 1 ;;
    'use -') load_nothing "the site gives the partition $partition no bundle" ;;
    'use '*) wanted_name=${answer#use } ;;
    *) refuse "of $answer" ;;
  esac
}

# Lmod refuses a saved collection once a module in it requires something else, so turning off and
# revoking leave the requirement as it is.
choose_name() {
  partition=${HATMPI_PARTITION:-${SLURM_JOB_PARTITION-}} listed='' its_name=''
  while read -r key first rest; do
    [ "$action" != requires ] || [ "$key" = serves ] || [ "$key" = bundle ] || continue
    case $key in
      off) load_nothing "the site turned hatmpi off at $first" ;;
      revoked)
        [ "$first" != "$wanted_name" ] && continue
        warn "the site has revoked $first, so this loads hatmpi/$rest in its place"
        explain "The site has revoked $first."
        wanted_name=$rest
        ;;
      serves)
        listed="$listed $rest"
        [ "$rest" != "$partition" ] || its_name=$first
        ;;
      bundle) break ;;
    esac
  done <"$data"
  [ "$wanted_name" = default ] || return 0
  if choose_by_partitions_file; then
    its_name=$wanted_name
  elif [ -z "$listed" ]; then
    return 0
  fi
  [ -n "$partition" ] ||
    refuse "the partition is not known outside a job; load hatmpi in the batch script, or set HATMPI_PARTITION to one of$listed"
  [ -n "$its_name" ] || load_nothing "the site has no bundle for the partition $partition"
  wanted_name=$its_name
  explain "It is the bundle for the partition $partition."
}

# is_series WANTED FOUND
is_series() { case $2 in "$1" | "$1"[!0-9]*) ;; *) return 1 ;; esac; }

# fits OPENMPI UCX; otherwise $misfit says why not. Each program is asked once at most.
fits() {
  if [ -z "${loaded_openmpi+set}" ]; then
    find_program ompi_info
    version_of "$found" --version
    loaded_openmpi=$found
  fi
  misfit="the bundle is for Open MPI $1 and this is Open MPI $loaded_openmpi"
  [ -n "$loaded_openmpi" ] ||
    misfit="the version of Open MPI is unknown without ompi_info on the PATH; load the MPI module first"
  is_series "$1" "$loaded_openmpi" || return
  [ "$2" != - ] || return 0
  if [ -z "${loaded_ucx+set}" ]; then
    find_ucx_info
    version_of "$found" -v
    loaded_ucx=$found
  fi
  misfit="the bundle is for UCX $2 and this is UCX $loaded_ucx"
  [ -z "$loaded_ucx" ] || is_series "$2" "$loaded_ucx"
}

has_its_modules() {
  for module in $modules; do
    case :${LOADEDMODULES-}: in *":$module:"* | *":$module/"*) ;; *) return 1 ;; esac
  done
}

# Leaves in $match how surely the entry is for this build of the MPI. The program on the PATH counts
# most, because Lmod lists the earlier modules until a swap has ended.
match_build() {
  find_program ompi_info
  # shellcheck disable=SC3013  # Every sh on Linux has -ef.
  if [ -z "$modules$program" ] || [ "$found" -ef "$program" ]; then
    match=3
  elif has_its_modules; then
    match=2
  else
    # Where only a module's name is known, the same build may go by another.
    match=0
    [ -n "$program$share" ] || match=1
  fi
}

# is_in_share PARTS_OF_10000; lib/bundle/share.cpp makes the same choice.
is_in_share() {
  case ${SLURM_JOB_ID-} in '' | 0* | *[!0-9]* | ???????????*) return 1 ;; esac
  mixed=$SLURM_JOB_ID
  for _ in 1 2 3; do
    mixed=$(((mixed + 1234567891) % 2147483647))
    mixed=$((mixed * mixed % 2147483647))
  done
  [ $((mixed % 10000)) -lt "$1" ]
}

# True when no later entry could be better.
consider_entry() {
  case $names in *" $wanted_name "*) ;; *) return 1 ;; esac
  : "${first_entry:=$entry}"
  if ! fits "${stack% *}" "${stack#* }"; then
    : "${reason:=$misfit}"
    return 1
  fi
  match_build
  : "${reason:=the bundle is for another build of Open MPI, $modules}"
  [ "$match" -gt "$best_match" ] || return 1
  if [ -n "$share" ] && ! is_in_share "${share% *}"; then
    missed="$missed<$modules>" missed_share=${share#* }
    return 1
  fi
  chosen=$entry best_match=$match on_trial=
  case $missed in *"<$modules>"*) on_trial="A newer one is on trial in $missed_share% of the jobs, and this is none of them." ;; esac
  [ -z "$share" ] || on_trial="It is on trial in ${share#* }% of the jobs, and this is one of them."
  [ "$match" = 3 ]
}

# Leaves in $home the first bundle of that name that fits, and in $data its settings.
choose_bundle() {
  chosen='' first_entry='' reason='' on_trial='' missed='' best_match=0
  while IFS= read -r line <&3; do
    text=${line#* }
    case $line in
      'bundle '*) entry="$text$newline$data" share='' modules='' program='' ;;
      'data '*) entry="${entry%"$newline"*}$newline$text" ;;
      'names '*) names=" $text " ;;
      'share '*) share=$text ;;
      'stack '*) stack=$text ;;
      'modules '* | 'requires '*) modules=$text ;;
      'program '*) program=$text ;;
      'default '*) ! consider_entry || break ;;
    esac
  done 3<"$data"
  [ "$action" != show ] || chosen=${chosen:-$first_entry}
  [ -n "$chosen" ] || refuse "${reason:-no bundle is named $wanted_name}"
  home=${chosen%"$newline"*} data=${chosen#*"$newline"}
  [ "$home" != - ] || load_nothing "its only bundle was revoked, or is on trial in other jobs"
  [ -r "$data" ] || refuse "$data cannot be read"
  [ -z "$on_trial" ] || explain "$on_trial"
}

# Where all bundles of the name require one MPI module, that can be loaded before anything is decided.
print_required_module() {
  all='' is_it=''
  while read -r key text; do
    case $key in
      names) required=- && case " $text " in *" $wanted_name "*) is_it=yes ;; *) is_it= ;; esac ;;
      requires) required=$text ;;
      default) [ -z "$is_it" ] || { [ "${all:=$required}" = "$required" ] || return 0; } ;;
    esac
  done <"$data"
  [ "$all" = - ] || printf '%s' "$all"
}
