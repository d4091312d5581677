# shellcheck shell=sh
# The steps that a loader is to take, three lines each: "set NAME VALUE", "copy NAME FROM",
# "unset NAME -", or "leave NAME -" for a variable that has become the user's.
ours='' values=''

step() { printf '%s\n' "$1" "$2" "${3:--}"; }

# Also in this process, which then sees the environment as it is without a bundle.
unload_steps() {
  for name in ${HATMPI_VARIABLES-}; do
    case $name in *[!A-Za-z0-9_]*) continue ;; esac
    eval "value=\${$name-} is_saved=\${HATMPI_SAVED_$name+yes}"
    case $name:${loaded_values:-;$name=$value;} in
      HATMPI_* | *";$name=$value;"*)
        step unset "$name"
        unset "$name"
        [ -z "${is_saved-}" ] || step copy "$name" "HATMPI_SAVED_$name"
        [ -z "${is_saved-}" ] || eval "export $name=\"\$HATMPI_SAVED_$name\""
        ;;
      *) step leave "$name" ;;
    esac
    [ -z "${is_saved-}" ] || step unset "HATMPI_SAVED_$name"
  done
  [ -z "${HATMPI_VARIABLES+set}" ] || step unset HATMPI_VARIABLES
}
loaded_values=${HATMPI_VALUES-}

# set_step NAME VALUE
set_step() {
  if eval "[ -n \"\${$1+set}\" ]"; then step copy "HATMPI_SAVED_$1" "$1"; fi
  step set "$1" "$2"
  export "$1=$2"
  ours="${ours:+$ours }$1"
  case $1 in HATMPI_*) ;; *) values="$values;$1=$2" ;; esac
}

is_ours() { case " $ours " in *" $1 "*) ;; *) return 1 ;; esac; }

# What was set, so that it can be undone and told from a value that the user exports later.
record_steps() {
  set_step HATMPI_VALUES "$values;"
  step set HATMPI_VARIABLES "$ours"
}
