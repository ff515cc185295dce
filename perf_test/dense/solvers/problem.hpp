#pragma once

#include "harness/routine.hpp"

namespace tessera::bench {

enum class Solver {
  getrf,
  getrs,
  gesv,
  invert,
  potrf,
  potrs,
  posv,
  trsm,
  gemv,
  gemm,
  geqrf,
  unmqr,
  gels
};

/// Square matrices of one size, and all that a routine on them may need.
struct DenseOperands {
  Array given;
  Array a;  ///< The same matrices, to be overwritten.
  Array sides;
  Array b;      ///< The same right-hand sides, to be overwritten. A product adds to them.
  Array x;      ///< What a product multiplies.
  Array steps;  ///< Taus, or pivots: ints, which take the room of floats.
};

/// The random operands of a dense solver, and their check. trsm solves from the left with no
/// transpose, and unmqr applies the adjoint from the left.
struct DenseProblem : DenseOperands {
  /// With `mixed`, each member of the operands holds matrices of every order from 2 to n in a row.
  DenseProblem(Solver which, const SolverCase& of, int pivots_from, bool mixed = false);

  Solver solver;
  SolverCase shape;
  int first_row;                     ///< The pivot that stands for row 0.
  std::vector<DenseOperands> parts;  ///< One for each order.
  int* info;

  /// call(routine) runs that routine. A solve gets its factors from it beforehand.
  Entry entry(const std::function<void(Solver)>& call) const;
};

/// The descriptor of a dense routine, but for its contenders.
Routine describe_dense(const std::string& name, Solver solver, bool mixed,
                       decltype(Routine::contenders) contenders);

}  // namespace tessera::bench
