# shellcheck shell=bash
# A build folder for one check, in which each target is a single translation unit: parsing Kokkos
# costs more than most of the sources do.

# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/build.sh"

# configure_merged NAME [CMAKE_ARGUMENT...] sets $build to build/check/NAME and configures it.
configure_merged() {
  build=$root/build/check/$1
  shift
  need_packages "${build_packages[@]}" "${bench_packages[@]}" "${test_packages[@]}"
  quietly cmake -S "$root" -B "$build" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_BUILD_TYPE=None \
    -DTESSERA_BUILD_TESTS=ON -DTESSERA_TEST_TWO_SCALARS=ON \
    -DTESSERA_BUILD_BENCHMARKS=ON -DTESSERA_WERROR=ON "$@"
}

# Sets kokkos_args for the check NAME, which runs what it builds.
choose_kokkos_for() {
  build=$root/build/check/$1
  need_packages "${build_packages[@]}"
  choose_kokkos
}

# Compiles, without linking, every object whose path matches the Perl regular expression.
compile_objects() {
  local objects
  objects=$(ninja -C "$build" -t targets all | sed -n 's/\.o: .*/.o/p' | grep -P "$1") ||
    die "no object in $build matches $1"
  xargs ninja -C "$build" -j "$jobs" -k 0 <<<"$objects"
}
