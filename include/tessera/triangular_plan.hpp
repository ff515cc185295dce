#pragma once

#include "tessera/sparse/triangular/plan.hpp"

namespace tessera {

/// For TriangularPlan.
struct TriangularOptions {
  /// The triangle is one of scalars, as in cuSPARSE, so it cuts through the diagonal blocks.
  /// Otherwise each of those counts whole, and `Diag::unit` makes it the identity.
  bool pointwise = false;
  bool single_precision = false;  ///< Of the plan's copy of the triangle.
};

/// Solves with one triangle of a square BsrMatrix, and ignores the other.
///
/// The plan keeps a copy of the triangle, so new values need refactor(). Construction waits for
/// exec. It throws std::invalid_argument if a diagonal block is missing, and SingularBlock.
template <ExecutionSpace Exec, BlockSparse Matrix>
  requires AccessibleFrom<Matrix, Exec> && Scalar<scalar_of<Matrix>>
class TriangularPlan : public detail::FactoredPlan<Exec, Matrix> {
 public:
  /// Analyses the pattern, and waits for exec. refactor() takes up new values.
  TriangularPlan(const Exec& exec, Uplo uplo, Diag diag, const Matrix& A,
                 const TriangularOptions& options = {})
      : detail::FactoredPlan<Exec, Matrix>(exec, A, recipe(uplo, diag, options)) {}

  /// x = T^-1 b, for vectors or (row, vector) arrays that do not overlap. It only queues kernels.
  template <class BView, class XView>
    requires detail::SweepVectors<BView, XView, Exec, Matrix>
  void solve(const BView& b, const XView& x) const {
    this->apply(b, x);
  }

 private:
  static detail::Recipe recipe(Uplo uplo, Diag diag, const TriangularOptions& options) {
    detail::Recipe made{.routine = "TriangularPlan",
                        .upper = false,
                        .reversed = uplo == Uplo::upper,
                        .unit = diag == Diag::unit,
                        .single_precision = options.single_precision};
    if (options.pointwise) {
      (uplo == Uplo::lower ? made.pivot_upper : made.pivot_lower) = false;
    } else if (made.unit) {
      made.pivot_lower = made.pivot_upper = false;
    }
    return made;
  }
};

}  // namespace tessera
