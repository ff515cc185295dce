// ILU(0) and GMRES(30), preconditioned on the right, in PETSc and in Tessera on the same arrays.

#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include <array>
#include <functional>
#include <tessera/interop/petsc.hpp>
#include <tessera/krylov.hpp>
#include <tessera/preconditioners.hpp>

#include "races.hpp"

namespace tessera::bench {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using detail::petsc::Borrowed;
using detail::petsc::with_arrays;

constexpr double tolerance = 1e-8;

void must(PetscErrorCode code) { PetscCallAbort(PETSC_COMM_WORLD, code); }

/// PETSc's work and Tessera's take turns. Prints the medians, and returns their ratio.
double speedup_of(int samples, const std::array<std::function<void()>, 2>& work) {
  std::array<std::vector<double>, 2> seconds;
  for (int turn = 0; turn < 2 * samples; ++turn) {
    const double start = MPI_Wtime();
    work[turn % 2]();
    seconds[turn % 2].push_back(MPI_Wtime() - start);
  }
  for (auto& times : seconds) std::ranges::sort(times);
  const double theirs = seconds[0][samples / 2], ours = seconds[1][samples / 2];
  must(PetscPrintf(PETSC_COMM_WORLD, " %8.1f %7.1f %5.2fx", 1e3 * theirs, 1e3 * ours,
                   theirs / ours));
  return theirs / ours;
}

/// Overwrites `found`.
void require_near(const char* name, Vec found, Vec expected, double bound) {
  PetscReal norm = 0, error = 0;
  must(VecAXPY(found, -1, expected));
  must(VecNorm(expected, NORM_2, &norm));
  must(VecNorm(found, NORM_2, &error));
  detail::require(error <= bound * norm, "bench", name, " is off by ", error / norm);
}

KSP petsc_solver(Mat A) {
  KSP solver = nullptr;
  PC pc = nullptr;
  must(KSPCreate(PETSC_COMM_WORLD, &solver));
  must(KSPSetOperators(solver, A, A));
  must(KSPSetPCSide(solver, PC_RIGHT));
  must(KSPSetTolerances(solver, tolerance, 0, PETSC_DEFAULT, 1000));
  must(KSPGetPC(solver, &pc));
  must(PCSetType(pc, PCILU));
  must(KSPSetUp(solver));
  return solver;
}

std::vector<double> race_on(Mat A, const Borrowed& borrowed) {
  Vec b = nullptr, theirs = nullptr, ours = nullptr, product = nullptr;
  must(MatCreateVecs(A, &theirs, &b));
  for (Vec* vector : {&ours, &product}) must(VecDuplicate(b, vector));
  must(VecSetRandom(b, nullptr));

  PetscInt their_steps = 0, our_steps = 0;
  const std::array<std::function<void()>, 2> solve{
      [&] {
        KSP solver = petsc_solver(A);
        must(KSPSolve(solver, b, theirs));
        must(KSPGetIterationNumber(solver, &their_steps));
        must(KSPDestroy(&solver));
      },
      [&] {
        must(VecSet(ours, 0));
        must(with_arrays(b, ours, [&](const auto& from, const auto& to) {
          our_steps = gmres(Host(), borrowed, BlockIlu(Host(), borrowed), from, to,
                            {.tolerance = tolerance})
                          .iterations;
        }));
      }};
  for (const int side : {0, 1}) {
    solve[side]();
    must(MatMult(A, side == 0 ? theirs : ours, product));
    require_near("a solution's product", product, b, 1.01 * tolerance);
  }

  KSP solver = petsc_solver(A);
  PC pc = nullptr;
  must(KSPGetPC(solver, &pc));
  BlockIlu ilu(Host(), borrowed);
  const std::array<std::function<void()>, 2> apply{
      [&] { must(PCApply(pc, b, theirs)); },
      [&] { must(with_arrays(b, ours, [&](const auto& r, const auto& z) { ilu.apply(r, z); })); }};
  for (const auto& side : apply) side();
  require_near("Tessera's ILU", ours, theirs, 1e-13);

  const auto refactor_theirs = [&] {
    must(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(A)));
    must(PCSetUp(pc));
  };
  const std::vector speedups{speedup_of(11, apply),
                             speedup_of(3, {refactor_theirs, [&] { ilu.refactor(); }}),
                             speedup_of(3, solve)};
  must(PetscPrintf(PETSC_COMM_WORLD, " %4" PetscInt_FMT " %4" PetscInt_FMT "\n", their_steps,
                   our_steps));
  must(KSPDestroy(&solver));
  for (Vec* vector : {&b, &theirs, &ours, &product}) must(VecDestroy(vector));
  return speedups;
}

}  // namespace

PetscErrorCode race_ilu(PetscInt size, std::vector<double>& speedups) {
  Mat A = nullptr;
  PetscFunctionBeginUser;
  PetscCall(random_stencil(size, &A));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%5" PetscInt_FMT, size));
  PetscCall(detail::petsc::with_borrowed(
      A, [&](const Borrowed& borrowed) { speedups = race_on(A, borrowed); }));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace tessera::bench
