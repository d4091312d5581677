# shellcheck shell=sh
# Finds the Open MPI on the PATH and the UCX that it loads. Each function leaves its answer in
# $found, since every $(...) costs a process.
newline='
'

find_program() {
  left=${PATH-}:
  while [ -n "$left" ]; do
    found=${left%%:*}
    found=${found:-.}/$1
    left=${left#*:}
    [ -f "$found" ] && [ -x "$found" ] && return
  done
  found=
}

# find_library NAME PROGRAM [PLUGIN]. The dynamic linker lists the libraries and runs nothing.
find_library() {
  found=
  [ -z "$2" ] || listing=$(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=${3-} "$2" 2>/dev/null) || return 0
  [ -z "$2" ] || pick_library "$1"
}

pick_library() {
  found=
  case $listing in *"	$1"*) ;; *) return ;; esac
  line=${listing#*"	$1"}
  line=${line%%"$newline"*}
  case $line in *' => /'*) line=${line#* => } && found=${line% (0x*} ;; esac
}

# The pml is either a file of its own below libmpi's folder, or a part of libmpi.
find_libucp() {
  find_program ompi_info
  ompi_info=$found
  find_library libmpi.so "$ompi_info"
  [ -n "$found" ] || return 0
  for pml in "${found%/*}"/openmpi/mca_pml_ucx.so "${found%/*}"/openmpi/lib/openmpi3/mca_pml_ucx.so; do
    [ -e "$pml" ] && find_library libucp.so "$ompi_info" "$pml" && return
  done
  pick_library libucp.so
}

# The one that goes with that library, or the one on the PATH when Open MPI shows no UCX.
find_ucx_info() {
  find_libucp
  libucp=$found
  find_program ucx_info
  [ -n "$libucp" ] || return 0
  for tool in "${libucp%/*}/../bin/ucx_info" "${libucp%/*}/../../bin/ucx_info" "$found"; do
    [ -x "$tool" ] || continue
    find_library libucp.so "$tool"
    # shellcheck disable=SC3013  # Every sh on Linux has -ef.
    [ "$found" -ef "$libucp" ] && found=$tool && return
  done
  found=
}

# version_of PROGRAM FLAG
version_of() {
  found=
  [ -z "$1" ] || found=$("$1" "$2" 2>/dev/null) || found=
  found=${found%%"$newline"*}
  found=${found#"${found%%[0-9]*}"}
  found=${found%%[!0-9.]*}
}
