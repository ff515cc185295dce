#pragma once

#include "tessera/sparse/triangular/plan.hpp"

// Preconditioners M for a square BsrMatrix A = L + D + U, split by blocks. Each has `apply(r, z)`
// and `refactor()`.
//
// Construction analyses the pattern, factors, and waits for exec. It throws std::invalid_argument
// if a diagonal block is missing, and SingularBlock. A plan shares A's arrays and keeps its own
// factors; it can be moved, and may outlive Kokkos::finalize.
namespace tessera {

/// For BlockJacobi, BlockDilu and BlockIlu.
struct PreconditionerOptions {
  Ordering ordering = Ordering::natural;  ///< BlockJacobi has no use for it.
  bool single_precision = false;          ///< Of the factors. Vectors and sums keep A's.
};

/// For BlockGaussSeidel.
struct GaussSeidelOptions {
  Ordering ordering = Ordering::natural;  ///< Of the block rows.
  bool symmetric = true;          ///< A backward sweep follows the forward one, as `cg` needs.
  double relaxation = 1;          ///< Between 0 and 2.
  bool single_precision = false;  ///< Stores the factors in float.
};

/// M = D.
template <ExecutionSpace Exec, BlockSparse Matrix>
  requires AccessibleFrom<Matrix, Exec> && Scalar<scalar_of<Matrix>>
struct BlockJacobi : detail::FactoredPlan<Exec, Matrix> {
  /// Analyses and factors. Then apply(r, z) sets z = M^-1 r, and refactor() takes up new values.
  BlockJacobi(const Exec& exec, const Matrix& A, const PreconditionerOptions& options = {})
      : detail::FactoredPlan<Exec, Matrix>(exec, A,
                                           {.routine = "BlockJacobi",
                                            .lower = false,
                                            .upper = false,
                                            .single_precision = options.single_precision}) {}
};

/// One step of SOR from zero, M = D / w + L; or of SSOR, M = (D / w + L) (D / w)^-1 (D / w + U) /
/// (2 - w).
template <ExecutionSpace Exec, BlockSparse Matrix>
  requires AccessibleFrom<Matrix, Exec> && Scalar<scalar_of<Matrix>>
struct BlockGaussSeidel : detail::FactoredPlan<Exec, Matrix> {
  /// Analyses and factors. Then apply(r, z) sets z = M^-1 r, and refactor() takes up new values.
  BlockGaussSeidel(const Exec& exec, const Matrix& A, const GaussSeidelOptions& options = {})
      : detail::FactoredPlan<Exec, Matrix>(exec, A,
                                           {.routine = "BlockGaussSeidel",
                                            .upper = options.symmetric,
                                            .ordering = options.ordering,
                                            .relaxation = options.relaxation,
                                            .single_precision = options.single_precision}) {}
};

/// M = (E + L) E^-1 (E + U), with the blocks E that give M the diagonal blocks of A.
template <ExecutionSpace Exec, BlockSparse Matrix>
  requires AccessibleFrom<Matrix, Exec> && Scalar<scalar_of<Matrix>>
struct BlockDilu : detail::FactoredPlan<Exec, Matrix> {
  /// Analyses and factors. Then apply(r, z) sets z = M^-1 r, and refactor() takes up new values.
  BlockDilu(const Exec& exec, const Matrix& A, const PreconditionerOptions& options = {})
      : detail::FactoredPlan<Exec, Matrix>(exec, A,
                                           {.routine = "BlockDilu",
                                            .ordering = options.ordering,
                                            .elimination = detail::Elimination::diagonal,
                                            .single_precision = options.single_precision}) {}
};

/// ILU(0): M is a product of triangles with A's pattern, and equals A in every stored block.
template <ExecutionSpace Exec, BlockSparse Matrix>
  requires AccessibleFrom<Matrix, Exec> && Scalar<scalar_of<Matrix>>
struct BlockIlu : detail::FactoredPlan<Exec, Matrix> {
  /// Analyses and factors. Then apply(r, z) sets z = M^-1 r, and refactor() takes up new values.
  BlockIlu(const Exec& exec, const Matrix& A, const PreconditionerOptions& options = {})
      : detail::FactoredPlan<Exec, Matrix>(exec, A,
                                           {.routine = "BlockIlu",
                                            .ordering = options.ordering,
                                            .elimination = detail::Elimination::every_block,
                                            .single_precision = options.single_precision}) {}
};

}  // namespace tessera
