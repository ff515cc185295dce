#pragma once

#include "harness/routine.hpp"

namespace tessera::bench {

enum class BandRoutine { pbtrf, pbtrs, pbsv };

struct BandProblem {
  BandRoutine routine = BandRoutine::pbtrf;
  bool upper = false;
  Array ab;  ///< (batch, kd + 1, n): the matrix, or its factor for pbtrs
  Array b;   ///< (batch, n, nrhs)
  int* info = nullptr;
  /// For a solver that is not Cholesky's, which leaves neither a factor nor `info`.
  bool solution_only = false;

  Index kd() const { return ab.rows - 1; }
  Index n() const { return ab.cols; }
  bool factors() const { return routine != BandRoutine::pbtrs; }
  bool solves() const { return routine != BandRoutine::pbtrf; }

  /// The entries (j + distance, j) of the lower triangle, as one column.
  Array subdiagonal(Index distance) const {
    const Index length = n() - distance;
    return upper ? ab.window(kd() - distance, 1, distance, length).under(adjoint)
                 : ab.window(distance, 1, 0, length).under(transpose);
  }
};

BandProblem allocate(BandRoutine routine, const SolverCase& shape, bool shared = false);
/// The same systems for a solver that is not Cholesky's. It reads them once they are prepared.
BandProblem allocate_systems(const SolverCase& shape, bool shared = false);

/// Fills the operands and works out what the result must be.
Check prepare(const BandProblem& problem);

}  // namespace tessera::bench
