# shellcheck shell=bash
# Debian's PETSc and Open MPI.

# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/build.sh"

build_with_petsc() {
  need_packages "${build_packages[@]}" "${bench_packages[@]}" "${test_packages[@]}" \
    "${petsc_packages[@]}"
  configure -DTESSERA_BUILD_TESTS=ON -DTESSERA_BUILD_BENCHMARKS=ON -DTESSERA_TEST_PETSC=ON
  build_targets "$@"
}

# on_ranks COUNT COMMAND... gives each rank one thread, and has them talk through shared memory.
on_ranks() {
  OMP_NUM_THREADS=1 OMP_PROC_BIND=false OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    timeout 900 mpiexec --oversubscribe --mca plm_rsh_agent sh --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none -n "$@"
}
