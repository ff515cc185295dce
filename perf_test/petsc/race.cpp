// MatMult, or with -ilu a solve, with PETSc's own kernels and with Tessera's.

#include <algorithm>
#include <tessera/interop/petsc.hpp>
#include <vector>

#include "races.hpp"

namespace {

/// The two take turns on the same arrays. The first turn verifies, and the median of the rest
/// counts.
PetscErrorCode race_product(PetscInt size, std::vector<double>& speedups) {
  constexpr int samples = 11;
  Mat A = nullptr;
  Vec x = nullptr, y[2] = {};
  std::vector<double> seconds[2];
  PetscFunctionBeginUser;
  PetscCall(tessera::bench::random_stencil(size, &A));
  PetscCall(MatCreateVecs(A, &x, &y[0]));
  PetscCall(VecDuplicate(y[0], &y[1]));
  PetscCall(VecSetRandom(x, nullptr));
  for (int turn = 0; turn <= samples; ++turn) {
    for (const int ours : {0, 1}) {
      PetscCall(ours ? tessera::petsc::attach(A) : tessera::petsc::detach(A));
      PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
      const double start = MPI_Wtime();
      PetscCall(MatMult(A, x, y[ours]));
      PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
      if (turn > 0) seconds[ours].push_back(MPI_Wtime() - start);
    }
    if (turn > 0) continue;
    PetscReal norm = 0, error = 0;
    PetscCall(VecAXPY(y[1], -1, y[0]));
    PetscCall(VecNorm(y[0], NORM_2, &norm));
    PetscCall(VecNorm(y[1], NORM_2, &error));
    PetscCheck(error < 1e-14 * norm, PETSC_COMM_WORLD, PETSC_ERR_LIB, "the products differ by %g",
               error / norm);
  }
  for (auto& times : seconds) std::ranges::sort(times);
  const double theirs = seconds[0][samples / 2], ours = seconds[1][samples / 2];
  speedups = {theirs / ours};
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%5" PetscInt_FMT " %9.2f %11.2f %7.2fx\n", size,
                        1e3 * theirs, 1e3 * ours, theirs / ours));
  for (Vec* vector : {&x, &y[0], &y[1]}) PetscCall(VecDestroy(vector));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const Kokkos::ScopeGuard kokkos(argc, argv);
  PetscBool ilu = PETSC_FALSE;
  PetscInt first = 2, last = 16;
  PetscCall(PetscOptionsGetBool(nullptr, nullptr, "-ilu", &ilu, nullptr));
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-first", &first, nullptr));
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-last", &last, nullptr));
  PetscCheck(1 <= first && first <= last && last <= 256, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "-first and -last must be block sizes from 1 to 256, in that order");
  PetscCheck(!ilu || PetscGlobalSize == 1, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "-ilu takes one rank");
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "%s\n",
                  ilu ? "block; apply, refactor and whole solve, each as PETSc/ms, Tessera/ms "
                        "and speedup; the steps of each"
                      : "block  PETSc/ms  Tessera/ms  speedup"));
  std::vector<double> speedups, means;
  for (PetscInt size = first; size <= last; ++size) {
    PetscCall((ilu ? tessera::bench::race_ilu : race_product)(size, speedups));
    means.resize(speedups.size(), 1);
    for (std::size_t k = 0; k < means.size(); ++k)
      means[k] *= std::pow(speedups[k], 1.0 / (last - first + 1));
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "geometric mean:"));
  for (const double mean : means) PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %.2fx", mean));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  return PetscFinalize();
}
