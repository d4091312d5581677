# shellcheck shell=bash
# Sourced by the other scripts. Installs what is missing, from Debian's packages where apt and root
# are at hand and from conda-forge otherwise; HATMPI_STACK=debian or conda overrides that choice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${HATMPI_BUILD:-$root/build}
cache=${HATMPI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hatmpi}

debian_build=(g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libucx-dev ucx-utils
  libhwloc-dev libibverbs-dev libxgboost-dev libyaml-cpp-dev libspdlog-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libboost-dev libeigen3-dev libssl-dev libcurl4-openssl-dev catch2
  librapidcheck-dev libarchive-dev libsimgrid-dev)
debian_test=(python3-pytest python3-pytest-xdist python3-yaml lmod tcsh tcl iproute2 procps slurmctld slurmd
  slurm-client munge jq rpm file dpkg-dev gfortran binutils qemu-system-x86
  ibverbs-providers chromium)
conda_packages=(cxx-compiler sysroot_linux-64=2.28 patchelf cmake ninja pkg-config openmpi=5.0 ucx=1.22 libhwloc rdma-core
  'libxgboost=3.*=cpu*' yaml-cpp 'spdlog>=1.15' fmt cli11 nlohmann_json libboost-headers eigen openssl
  libcurl catch2=3 rapidcheck libxml2-devel zlib 'libarchive=*=lgpl*' pytest pytest-xdist
  pyyaml lmod tcsh jq)

stack=${HATMPI_STACK:-conda}
if [[ -z ${HATMPI_STACK-} && $EUID == 0 ]] && command -v apt-get >/dev/null; then stack=debian; fi

apt_install() {
  local package missing=()
  for package; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

find_conda() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) && return
  echo "Without apt and root, dependencies come from conda-forge. Install micromamba, mamba or" \
    "conda (none needs root) and run this again." >&2
  exit 1
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local prefix=$1
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$*" ]] && return
  find_conda
  rm -rf "$prefix"
  # The portable package carries these libraries, and must run on Rocky Linux 8.
  CONDA_OVERRIDE_GLIBC=2.28 "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2
  # Otherwise each launch spends a second looking for libfabric's devices, and each process that
  # loads UCX waits 0.4 s while it patches the C library.
  local open_mpi=$prefix/etc/openmpi-mca-params.conf ucx=$prefix/etc/ucx/ucx.conf
  if [[ -f $open_mpi ]]; then sed -i '$a btl = ^ofi' "$open_mpi"; fi
  if [[ -f $ucx ]]; then sed -i '1i UCX_MEM_MMAP_HOOK_MODE=reloc' "$ucx"; fi
  echo "$*" >"$prefix/.packages"
}

# shellcheck disable=SC2034  # python is for the scripts that source this.
use_stack() {
  if [[ $stack == debian ]]; then
    apt_install "${debian_build[@]}"
    python=/usr/bin/python3
  else
    conda_install "$cache/conda" "${conda_packages[@]}"
    export PATH=$cache/conda/bin:$PATH CMAKE_PREFIX_PATH=$cache/conda CXX=$cache/conda/bin/g++
    python=$cache/conda/bin/python
  fi
}

# unpack_debian FOLDER PACKAGE...; for packages that must not be installed.
unpack_debian() {
  local folder=$1 package
  shift
  [[ -d $folder ]] && return
  mkdir -p "$folder.new"
  apt-get update -qq
  (cd "$folder.new" && apt-get download -qq "$@" && for package in ./*.deb; do
    dpkg -x "$package" . && rm "$package"
  done)
  mv "$folder.new" "$folder"
}

install_test_tools() {
  if [[ $stack == debian ]]; then
    apt_install "${debian_test[@]}"
    # Debian's Environment Modules conflicts with its Lmod, so it is unpacked beside it.
    unpack_debian "$cache/modules-deb" environment-modules
    unpack_debian "$cache/guest" busybox-static \
      "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')"
    HATMPI_MODULECMD=$(find "$cache/modules-deb" -name modulecmd.tcl -type f | head -n 1)
  else
    conda_install "$cache/modules" environment-modules
    HATMPI_MODULECMD=$cache/modules/libexec/modulecmd.tcl
  fi
  export HATMPI_MODULECMD
  if [[ -d $cache/guest ]]; then export HATMPI_GUEST=$cache/guest; fi
}

# build_project TARGET...; HATMPI_CMAKE_FLAGS adds to the configuration.
build_project() {
  # shellcheck disable=SC2086
  (cd "$root" && cmake --preset release -B "$build" --log-level=WARNING ${HATMPI_CMAKE_FLAGS-} >/dev/null)
  cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

install_clang() { apt_install clang-22 libclang-rt-22-dev; }

# The sanitizers and the linters share one Clang, and so its precompiled headers.
configure_for_clang() {
  install_clang
  (cd "$root" && cmake --preset sanitize --log-level=WARNING >/dev/null)
}

# For benchmarks/applications.py, built for the stack's own MPI. Their inputs are Debian's.
install_applications() {
  export HATMPI_APPLICATIONS=/usr HATMPI_APPLICATION_INPUTS=$cache/application-inputs
  unpack_debian "$HATMPI_APPLICATION_INPUTS" quantum-espresso-data lammps-examples
  if [[ $stack == debian ]]; then
    apt_install quantum-espresso lammps hpcc libfftw3-dev libfftw3-mpi-dev
  else
    HATMPI_APPLICATIONS=$cache/applications
    conda_install "$HATMPI_APPLICATIONS" openmpi=5.0 ucx=1.22 qe=7.5 'lammps=*=cpu*openmpi*' 'fftw=*=mpi_openmpi*'
  fi
}

# For the long tests of accounting and of the recipes.
install_site_tools() {
  [[ $stack == debian ]] || return 0
  apt_install slurmdbd mariadb-server-core ansible-core python3-venv
  export HATMPI_EASYBUILD=$cache/easybuild/bin/eb
  # Debian has no EasyBuild, and conda-forge only an old one.
  [[ -x $HATMPI_EASYBUILD ]] || { "$python" -m venv "$cache/easybuild" && "$cache/easybuild/bin/pip" install -q 'easybuild==5.*'; }
}

# The long tests also run on the oldest Open MPI 5 and the newest 4.1 that conda-forge has.
install_older_releases() {
  conda_install "$cache/openmpi-5.0.3" openmpi=5.0.3 ucx
  conda_install "$cache/openmpi-4.1" openmpi=4.1 ucx
  export HATMPI_OLDER_RELEASES=$cache/openmpi-5.0.3/bin:$cache/openmpi-4.1/bin
}
