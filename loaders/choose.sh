# shellcheck shell=sh
# Decides what loading a bundle does, from settings.txt beside it and from what the user has set.
# Every loader runs it and takes the steps that it prints. Nothing of it runs inside a job.
#   choose.sh load|unload|show|requires|check LOADER [NAME [LEVEL]]
# LOADER is "shell", or what tells one module from another.
set +eu -f
action=$1 loader=$2 wanted_name=${3:-default} level=$4
data=${0%/*}/settings.txt
partitions=${0%/*/*}/partitions

# shellcheck source=loaders/stack.sh
. "${0%/*}/stack.sh"
# shellcheck source=loaders/place.sh
. "${0%/*}/place.sh"
# shellcheck source=loaders/user.sh
. "${0%/*}/user.sh"
# shellcheck source=loaders/partitions.sh
. "${0%/*}/partitions.sh"
# shellcheck source=loaders/steps.sh
. "${0%/*}/steps.sh"
# shellcheck source=loaders/forward.sh
. "${0%/*}/forward.sh"

warn() { printf 'hatmpi: warning: %s\n' "$1" >&2; }
refuse() {
  [ "$action" = requires ] || warn "setting nothing, because $1"
  exit 0
}

list_names() {
  all_names=
  while read -r key text; do
    [ "$key" != names ] || all_names="$all_names $text"
  done <"$data"
}

choose_name() {
  [ "$wanted_name" = default ] && [ -n "${SLURM_JOB_PARTITION-}" ] && [ -e "$partitions" ] || return 0
  [ -r "$partitions" ] || refuse "$partitions cannot be read"
  list_names
  answer=$(read_partitions "$partitions" "$all_names" "$SLURM_JOB_PARTITION")
  case $answer in
    '') ;;
    'use -') exit 0 ;;
    'use '*) wanted_name=${answer#use } ;;
    *) refuse "of $answer" ;;
  esac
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

# Leaves in $home the first bundle of that name that fits, or nothing.
choose_bundle() {
  home='' first='' reason="no bundle is named $wanted_name"
  while IFS= read -r entry <&3; do
    text=${entry#* }
    case $entry in
      'bundle '*) candidate=$text ;;
      'names '*) candidate_names=" $text " ;;
      'stack '*)
        case $candidate_names in *" $wanted_name "*) ;; *) continue ;; esac
        fits "${text% *}" "${text#* }" && home=$candidate && return
        [ -n "$first" ] || first=$candidate reason=$misfit
        ;;
    esac
  done 3<"$data"
}

# Where the name has one bundle, its MPI module can be loaded before anything is decided.
print_required_module() {
  count=0 required=
  while read -r key text; do
    case $key in
      names) case " $text " in *" $wanted_name "*) count=$((count + 1)) is_it=yes ;; *) is_it= ;; esac ;;
      requires) [ -z "$is_it" ] || required=$text ;;
    esac
  done <"$data"
  [ "$count" != 1 ] || printf '%s' "$required"
}

choose_level() {
  case ${level:=${HATMPI_LEVEL-}} in
    '') ;;
    [Ss][Aa][Ff][Ee]) level=safe ;;
    [Ff][Aa][Ss][Tt]) level=fast ;;
    *) warn "HATMPI_LEVEL is '$level' and must be safe or fast, so this loads safe" && level=safe ;;
  esac
}

# A group's conditions come before its variables, which are set together or not at all.
take_group_line() {
  case $1 in
    unless) ! is_set_by_user "$2" || is_open= ;;
    unless-exported) ! is_exported_by_user "$2" || is_open= ;;
    with) is_ours "$2" || is_open= ;;
    only-up-to) job_ranks "${2#* }"; [ -n "$ranks" ] && [ "$ranks" -le "${2% *}" ] || is_open= ;;
    not-above) job_ranks "${2#* }"; [ "${ranks:-0}" -le "${2% *}" ] || is_open= ;;
    mask) [ -z "$is_open" ] || ! is_filed_by_user "$2" || set_step "$2" 0 ;;
    set) [ -z "$is_open" ] || set_step "${2%% *}" "${2#* }" ;;
  esac
}

# for_each_line_of_level FUNCTION; it gets a line's first word and the rest.
for_each_line_of_level() {
  in_bundle='' in_level=''
  while IFS= read -r entry <&3; do
    key=${entry%% *} text=${entry#* }
    if [ "$key" = bundle ]; then
      # A prefix has the same section again for each of its names.
      [ -z "$in_bundle" ] || return 0
      in_level=yes
      [ "$text" != "$home" ] || in_bundle=yes
    elif [ -z "$in_bundle" ]; then
      continue
    elif [ "$key" = level ]; then
      in_level=
      [ "$text" != "$level" ] || in_level=yes
    fi
    [ -z "$in_bundle" ] || [ -z "$in_level" ] || "$1" "$key" "$text"
  done 3<"$data"
}

examine_line() {
  case $1 in
    stack) openmpi=${2% *} ucx=${2#* } ;;
    requires) required=$2 ;;
    default) level=${level:-$2} ;;
    level) has_level=yes ;;
    site) eval "site_${2%% *}=\${2#* }" ;;
    file) [ -r "$2" ] || refuse "the bundle's rules file $2 cannot be read" ;;
    forward) forwarded=$2 ;;
    set) case $2 in UCX_* | OMPI_MCA_pml_ucx*) sets_ucx=yes ;; esac ;;
  esac
}

take_line() {
  case $1 in
    group) is_open=yes ;;
    *) take_group_line "$1" "$2" ;;
  esac
}

load_steps() {
  choose_name
  choose_level
  choose_bundle
  [ "$action" != show ] || home=${home:-$first}
  [ -n "$home" ] || refuse "$reason"
  required='' has_level='' forwarded='' sets_ucx=''
  for_each_line_of_level examine_line
  [ -n "$has_level" ] || refuse "$home is from an earlier release, and has no $level level"
  [ "$action" = show ] || [ -z "$sets_ucx" ] || [ "$ucx" = - ] || [ -n "$loaded_ucx" ] ||
    refuse "the version of UCX is unknown without ucx_info on the PATH; load the MPI module first"
  [ -z "$required" ] || [ "$loader" = shell ] || step require "$required"
  read_users_files
  for_each_line_of_level take_line
  # shellcheck disable=SC2086  # A list of names.
  forward_steps "$openmpi" $forwarded
  set_step HATMPI_BUNDLE "$home"
  set_step HATMPI_LOADED_LEVEL "$level"
  [ "$action" = show ] || set_step HATMPI_LOADER "$loader"
  [ "$action" = show ] || record_steps
}

[ -r "$data" ] || [ "$action" = unload ] || refuse "$data cannot be read"
case $action in
  check) list_names && read_partitions "$partitions" "$all_names" ;;
  requires) choose_name && print_required_module ;;
  show) unload_steps >/dev/null && load_steps ;;
  load | unload)
    is_starting_a_daemon && exit 0
    if is_one_of_several_tasks; then
      [ "$action${HATMPI_VARIABLES-}${OMPI_COMM_WORLD_RANK-${SLURM_PROCID-}}" != load0 ] ||
        refuse "this is one task of several, which could decide differently; load the bundle before mpirun or srun"
      exit 0
    fi
    if [ "$loader" != shell ] && [ "${HATMPI_LOADER:-$loader}" != "$loader" ]; then
      [ "$action" = unload ] || refuse "another bundle is loaded"
      exit 0
    fi
    unload_steps
    [ "$action" = load ] || exit 0
    case ${HATMPI_DISABLE-} in '' | 0) load_steps ;; *) refuse "HATMPI_DISABLE is set" ;; esac
    ;;
esac
