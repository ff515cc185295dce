#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/driver/in_kernel.hpp"
#include "tessera/dense/triangular/spec.hpp"

// Solves with dense triangular matrices. Only the triangle `uplo` is used.
namespace tessera {

// A is (batch, row, column), and B (batch, row) or (batch, row, column). An input without the
// batch index serves the whole batch. Each routine throws std::invalid_argument on mismatched
// extents or overlapping arguments.
namespace batched {

/// Overwrites B[p] with the X of op(A[p]) X = alpha B[p], or from the right of X op(A[p]) = alpha
/// B[p].
template <ExecutionSpace Exec, ViewOfRank<2, 3> AView, ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<AView, Exec, scalar_of<BView>>
void trsm(const Exec& exec, Side side, Uplo uplo, Op op, Diag diag, scalar_of<BView> alpha,
          const AView& A, const BView& B, const Options& options = {}) {
  using namespace detail;
  using Problem = TrsmProblem<scalar_of<BView>>;
  const auto b = batch_ref(B);
  spec::run(exec, Problem{{{operand_ref(A, b.count)}, {b}}, side, uplo, op, diag, alpha}, options);
}

}  // namespace batched

// One matrix on the calling thread. Each returns LAPACK's info, or without writing minus the
// position among the Views of one that does not fit.
namespace serial {

/// batched::trsm for one matrix.
template <detail::OneMatrix AView, detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int trsm(Side side, Uplo uplo, Op op, Diag diag, scalar_of<BView> alpha,
                                     const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_trsm(kernel::Alone<AView>{}, side, uplo, op, diag, alpha,
                             matrix_ref(a).as_const(), matrix_ref(b));
}

}  // namespace serial

// The serial routines shared out over a team, all of which must call them. On return all of it has
// the same status and sees the results.
namespace team {

/// serial::trsm, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int trsm(const Member& member, Side side, Uplo uplo, Op op, Diag diag,
                                     scalar_of<BView> alpha, const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_trsm(kernel::InTeam<Member>{member}, side, uplo, op, diag, alpha,
                             matrix_ref(a).as_const(), matrix_ref(b));
}

}  // namespace team
}  // namespace tessera
