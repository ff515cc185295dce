#pragma once

#include <petscmat.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tessera::bench {

/// A 27-point stencil of about 400 MB. Its rows sum to a tenth of the diagonal, as in a time step.
inline PetscErrorCode random_stencil(PetscInt size, Mat* A) {
  constexpr double diagonal = 7.5;
  const auto side = static_cast<PetscInt>(std::cbrt(4e8 / (27 * (8 * size * size + 4)))) + 1;
  PetscInt points = side * side * side, own = PETSC_DECIDE, first = 0;
  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &own, &points));
  PetscCall(MatCreateBAIJ(PETSC_COMM_WORLD, size, own * size, own * size, PETSC_DETERMINE,
                          PETSC_DETERMINE, 27, nullptr, 18, nullptr, A));
  PetscCall(MatGetOwnershipRange(*A, &first, nullptr));
  std::vector<PetscScalar> block(static_cast<std::size_t>(size) * size);
  for (PetscInt row = first / size; row < first / size + own; ++row) {
    for (PetscInt step = 0; step < 27; ++step) {
      const PetscInt place[] = {row / side / side + step / 9 - 1,
                                row / side % side + step / 3 % 3 - 1, row % side + step % 3 - 1};
      if (std::ranges::any_of(place, [&](PetscInt i) { return i < 0 || i == side; })) continue;
      const PetscInt col = (place[0] * side + place[1]) * side + place[2];
      std::ranges::generate(block, [&] { return (drand48() - 0.75) / size; });
      for (PetscInt i = 0; col == row && i < size; ++i) block[i * size + i] += diagonal;
      PetscCall(MatSetValuesBlocked(*A, 1, &row, 1, &col, block.data(), INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PetscErrorCode{});
}

/// Prints a line of the table, and gives PETSc's times over Tessera's. For one rank.
PetscErrorCode race_ilu(PetscInt size, std::vector<double>& speedups);

}  // namespace tessera::bench
