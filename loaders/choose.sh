# shellcheck shell=sh
# Decides what loading a bundle does, from settings.txt beside it and from what the user has set.
# Every loader runs it and takes the steps that it prints. Nothing of it runs inside a job.
#   choose.sh load|unload|show|requires|check LOADER [NAME [LEVEL [RANKS_PER_NODE]]]
# LOADER is "shell", or what tells one module from another.
set +eu -f
action=$1 loader=$2 wanted_name=${3:-default} level=$4 layout=$5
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
# shellcheck source=loaders/bundles.sh
. "${0%/*}/bundles.sh"
# shellcheck source=loaders/layout.sh
. "${0%/*}/layout.sh"
# shellcheck source=loaders/hardware.sh
. "${0%/*}/hardware.sh"
# shellcheck source=loaders/steps.sh
. "${0%/*}/steps.sh"
# shellcheck source=loaders/forward.sh
. "${0%/*}/forward.sh"

warn() { printf 'hatmpi: warning: %s\n' "$1" >&2; }

# For `hatmpi status`.
why='' keeps_why=''
explain() { why="${why:+$why }$1"; }

# For what is no surprise.
load_nothing() {
  if [ -n "$keeps_why" ]; then
    set_step HATMPI_WHY "Nothing was set, because $1."
    record_steps
  fi
  exit 0
}

refuse() {
  [ "$action" = requires ] || warn "setting nothing, because $1"
  load_nothing "$1"
}

choose_level() {
  case ${level:=${HATMPI_LEVEL-}} in
    '') ;;
    [Ss][Aa][Ff][Ee]) level=safe ;;
    [Ff][Aa][Ss][Tt]) level=fast ;;
    *) warn "HATMPI_LEVEL is '$level' and must be safe or fast, so this loads safe" && level=safe ;;
  esac
}

close_group() {
  [ -z "$is_open" ] || explain "$1, so a part of it is left out."
  is_open=
}

# A group's conditions come before its variables, which are set together or not at all.
take_group_line() {
  case $1 in
    unless) ! is_set_by_user "$2" || close_group "You have set $2" ;;
    unless-exported) ! is_exported_by_user "$2" || close_group "You have set $2" ;;
    with) is_ours "$2" || is_open= ;;
    only-up-to) job_ranks "${2#* }"; [ "${ranks:-$((${2% *} + 1))}" -le "${2% *}" ] || close_group "The job may have over ${2% *} ranks" ;;
    not-above) job_ranks "${2#* }"; [ "${ranks:-0}" -le "${2% *}" ] || close_group "The job has over ${2% *} ranks" ;;
    mask) [ -z "$is_open" ] || ! is_filed_by_user "$2" || set_step "$2" 0 ;;
    set) [ -z "$is_open" ] || set_step "${2%% *}" "${2#* }" ;;
  esac
}

# Leaves in $section the level's heading for the layout, or else for any.
choose_section() {
  layouts='' sections=,
  while read -r key text; do
    case $key in
      layouts) layouts=$text ;;
      default) level=${level:-$text} ;;
      level) sections=$sections$text, ;;
    esac
  done <"$data"
  # shellcheck disable=SC2086  # A list of numbers.
  case $sections in *' '*) choose_layout $layouts ;; esac
  for section in "$level $layout" "$level"; do
    case $sections in *",$section,"*) return ;; esac
  done
  refuse "$home is from an earlier release, and has no $level level"
}

# for_each_line_of_section FUNCTION; it gets a line's first word and the rest.
for_each_line_of_section() {
  in_section=yes
  while IFS= read -r entry <&3; do
    key=${entry%% *} text=${entry#* }
    if [ "$key" = level ]; then
      in_section=
      [ "$text" != "$section" ] || in_section=yes
    fi
    [ -z "$in_section" ] || "$1" "$key" "$text"
  done 3<"$data"
}

examine_line() {
  case $1 in
    stack) openmpi=${2% *} ucx=${2#* } ;;
    requires) required=$2 ;;
    hardware) require_hardware "$2" ;;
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
  choose_section
  required='' forwarded='' sets_ucx=''
  for_each_line_of_section examine_line
  [ "$action" = show ] || [ -z "$sets_ucx" ] || [ "$ucx" = - ] || [ -n "$loaded_ucx" ] ||
    refuse "the version of UCX is unknown without ucx_info on the PATH; load the MPI module first"
  [ -z "$required" ] || [ "$loader" = shell ] || step require "$required"
  read_users_files
  for_each_line_of_section take_line
  # shellcheck disable=SC2086  # A list of names.
  forward_steps "$openmpi" $forwarded
  set_step HATMPI_BUNDLE "$home"
  set_step HATMPI_LOADED_LEVEL "$level"
  [ "$action" != show ] || return 0
  [ -z "$why" ] || set_step HATMPI_WHY "$why"
  set_step HATMPI_LOADER "$loader"
  record_steps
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
    case ${HATMPI_DISABLE-} in '' | 0) keeps_why=yes && load_steps ;; *) refuse "HATMPI_DISABLE is set" ;; esac
    ;;
esac
