# shellcheck shell=sh
# What the user has set, in the environment or in a file that Open MPI or UCX will read.

is_name() { case $1 in '' | *[!A-Za-z0-9_]*) return 1 ;; esac; }

# note_from_file NAME VALUE; the first file to name a variable counts.
note_from_file() {
  is_name "$1" || return 0
  value=${2#"${2%%[![:space:]]*}"}
  value=${value%"${value##*[![:space:]]}"}
  eval "filed_$1=\${filed_$1-\$value}"
}

# read_settings_file FILE PREFIX; takes "name = value", "name: value" and "--mca name value".
read_settings_file() {
  [ -f "$1" ] && [ -r "$1" ] || return 0
  while read -r line || [ -n "$line" ]; do
    case $line in
      '# Written by hatmpi'*) return ;;
      '#'* | ';'*) continue ;;
      -mca[[:space:]]* | --mca[[:space:]]*) line=${line#*mca} ;;
    esac
    line=${line#"${line%%[A-Za-z]*}"}
    rest=${line#"${line%%[!A-Za-z0-9_]*}"}
    note_from_file "$2${line%%[!A-Za-z0-9_]*}" "${rest#"${rest%%[![:space:]=:]*}"}"
  done <"$1"
}

read_users_files() {
  left="${OMPI_MCA_mca_base_envar_file_prefix-},${OMPI_MCA_mca_base_param_files-},"
  left="$left${HOME-}/.openmpi/mca-params.conf,${OMPI_MCA_mca_param_files-},"
  while [ -n "$left" ]; do
    read_settings_file "${left%%,*}" OMPI_MCA_
    left=${left#*,}
  done
  for folder in . "${UCX_CONFIG_DIR-}" "${HOME-}"; do
    [ -z "$folder" ] || read_settings_file "$folder/ucx.conf" ''
  done
}

# These three fail unless the value differs from the site's own, and leave it in $value.
is_exported_by_user() { ! is_ours "$1" && eval "value=\${$1-}" && [ -n "$value" ] && is_not_sites "$1"; }
is_filed_by_user() { eval "[ -n \"\${filed_$1+set}\" ] && value=\$filed_$1" && is_not_sites "$1"; }
is_set_by_user() { is_exported_by_user "$1" || is_filed_by_user "$1"; }
is_not_sites() { eval "[ -z \"\${site_$1+set}\" ] || [ \"\$value\" != \"\$site_$1\" ]"; }

# value_in_force NAME USUAL; leaves in $value what holds without the bundle.
value_in_force() { eval "value=\${$1:-\${filed_$1:-\${site_$1:-\$2}}}"; }
