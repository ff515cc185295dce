# shellcheck shell=bash
# Configures and builds in $build, with the user's Kokkos or else the private one.

# shellcheck source=scripts/lib/private_kokkos.sh
source "$(dirname "${BASH_SOURCE[0]}")/private_kokkos.sh"

# shellcheck disable=SC2034  # Read by the scripts that source this file.
{
  build_packages=(g++ cmake ninja-build ccache)
  bench_packages=(libcli11-dev nlohmann-json3-dev zlib1g-dev)
  test_packages=(libgtest-dev libgmock-dev liblapacke-dev python3)
  petsc_packages=(libpetsc-real-dev openmpi-bin pkg-config)
}
# LIBXSMM, a peer in the benchmark, is packaged for x86-64 only.
if [[ $(uname -m) == x86_64 ]] && is_debian; then bench_packages+=(libxsmm-dev); fi

# ccache cannot tell one machine's -march=native from another's, so a shared home is no place for it.
ccache_dir=${CCACHE_DIR:-$deps/ccache}

read -ra user_cmake_args <<<"${TESSERA_CMAKE_ARGS:-}"

# Prints the value of a variable in the CMake cache of $build.
cached() { grep -s "^$1:" "$build/CMakeCache.txt" | cut -d= -f2- || true; }

uses_private_kokkos() { [[ $(cached Kokkos_DIR) == "$private_kokkos"/* ]]; }

user_has_kokkos() {
  mkdir -p "$build"
  rm -rf "$build/kokkos_probe"
  cmake -S "$root/scripts/lib/kokkos_probe" -B "$build/kokkos_probe" -G Ninja \
    "${user_cmake_args[@]}" &>"$build/kokkos_probe.log"
}

# Sets kokkos_args to what a first configuration needs in order to find Kokkos.
choose_kokkos() {
  kokkos_args=()
  if user_has_kokkos; then
    if [[ ! ${CXX:-} && -s $build/kokkos_probe/compiler ]]; then
      kokkos_args=("-DCMAKE_CXX_COMPILER=$(<"$build/kokkos_probe/compiler")")
    fi
    return
  fi

  if [[ ${Kokkos_ROOT:-}${Kokkos_DIR:-} || ${user_cmake_args[*]} =~ Kokkos_(ROOT|DIR) ]]; then
    cat "$build/kokkos_probe.log" >&2
    die "Kokkos_ROOT or Kokkos_DIR is set, but does not lead to a usable Kokkos 4.6 or newer"
  fi
  is_debian || die "no Kokkos 4.6 or newer was found. Install one and set Kokkos_ROOT to its prefix"

  need_private_kokkos
  # ccache is used with this Kokkos only: it would bypass the compiler launcher of a CUDA one.
  kokkos_args=("-DKokkos_DIR=$private_kokkos/lib/cmake/Kokkos"
    "-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_BASEDIR=$root;CCACHE_DIR=$ccache_dir;ccache")
}

# configure [CMAKE_ARGUMENT...] takes $sources, or else the checkout. Options stay in the cache, so
# the scripts share one build.
configure() {
  local tool kokkos_args=()
  for tool in cmake ninja; do
    command -v "$tool" >/dev/null || die "$tool is not installed"
  done
  [[ -d $(cached Kokkos_DIR) ]] || choose_kokkos
  mkdir -p "$build" # Two checks may share it, and take turns.
  quietly flock "$build/turn.lock" cmake -S "${sources:-$root}" -B "$build" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    "${kokkos_args[@]}" "$@" "${user_cmake_args[@]}"
}

build_targets() {
  flock "$build/turn.lock" cmake --build "$build" --parallel "$jobs" --target "$@" >&2
}
