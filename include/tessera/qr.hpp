#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/driver/in_kernel.hpp"
#include "tessera/dense/qr/spec.hpp"

// Householder QR and least squares, in LAPACK's storage.
namespace tessera {

// A is (batch, row, column), and B (batch, row) or (batch, row, column). An input without the
// batch index serves the whole batch. Each routine throws std::invalid_argument on mismatched
// extents or overlapping arguments.
namespace batched {

/// Overwrites each matrix with R and, below it, the reflectors of Q. tau is (batch, min(m, n)).
template <ExecutionSpace Exec, ViewOfRank<3> AView, ViewOfRank<2> TauView>
  requires Output<AView, Exec> && Output<TauView, Exec> && Holds<TauView, scalar_of<AView>>
void geqrf(const Exec& exec, const AView& A, const TauView& tau, const Options& options = {}) {
  using namespace detail;
  spec::run(exec, GeqrfProblem<scalar_of<AView>>{{.a = {batch_ref(A)}, .steps = {batch_ref(tau)}}},
            options);
}

/// Overwrites B[p] with op(Q[p]) B[p], or from the right B[p] op(Q[p]), given geqrf's results.
template <ExecutionSpace Exec, ViewOfRank<2, 3> AView, ViewOfRank<AView::rank - 1> TauView,
          ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<AView, Exec, scalar_of<BView>> &&
           Input<TauView, Exec, scalar_of<BView>>
void unmqr(const Exec& exec, Side side, Op op, const AView& A, const TauView& tau, const BView& B,
           const Options& options = {}) {
  using namespace detail;
  using Problem = UnmqrProblem<scalar_of<BView>>;
  const auto b = batch_ref(B);
  spec::run(exec,
            Problem{{{operand_ref(A, b.count)}, {b}, {operand_ref<2>(tau, b.count)}}, side, op},
            options);
}

/// Minimizes |A[p] X - B[p]| for m x n matrices with m >= n. X takes the first n rows of B[p], and
/// the others hold the residual in Q's basis. A[p] is left as by geqrf, or with R alone if a few
/// heavy rows needed pivoting. info(p) is 0, or the 1-based first column that has a NaN or, but for
/// rounding, depends on those before it. B[p] is then unspecified.
template <ExecutionSpace Exec, ViewOfRank<3> AView, ViewOfRank<2, 3> BView,
          detail::InfoView<Exec> Info>
  requires Output<AView, Exec> && Output<BView, Exec> && Holds<BView, scalar_of<AView>>
void gels(const Exec& exec, const AView& A, const BView& B, const Info& info,
          const Options& options = {}) {
  using namespace detail;
  using Problem = GelsProblem<scalar_of<AView>>;
  spec::run(exec, Problem{{.a = {batch_ref(A)}, .b = {batch_ref(B)}, .info = {batch_ref(info)}}},
            options);
}

}  // namespace batched

// One matrix on the calling thread. Each returns LAPACK's info, or without writing minus the
// position among the Views of one that does not fit.
namespace serial {

/// batched::geqrf for one matrix.
template <detail::OneMatrix AView, ViewOfRank<1> TauView>
  requires Writable<AView> && detail::VectorsFor<TauView, AView>
KOKKOS_FORCEINLINE_FUNCTION int geqrf(const AView& a, const TauView& tau) {
  using namespace detail;
  return kernel::single_geqrf(kernel::Alone<AView>{}, matrix_ref(a), matrix_ref(tau));
}

/// batched::unmqr for one matrix.
template <detail::OneMatrix AView, ViewOfRank<1> TauView, detail::VectorsFor<AView> BView>
  requires Holds<TauView, scalar_of<AView>>
KOKKOS_FORCEINLINE_FUNCTION int unmqr(Side side, Op op, const AView& a, const TauView& tau,
                                      const BView& b) {
  using namespace detail;
  return kernel::single_unmqr(kernel::Alone<AView>{}, side, op, matrix_ref(a).as_const(),
                              matrix_ref(tau).as_const(), matrix_ref(b));
}

/// batched::gels for one matrix.
template <detail::OneMatrix AView, detail::VectorsFor<AView> BView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int gels(const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_gels(kernel::Alone<AView>{}, matrix_ref(a), matrix_ref(b));
}

}  // namespace serial

// The serial routines shared out over a team, all of which must call them. On return all of it has
// the same status and sees the results.
namespace team {

/// serial::geqrf, shared out over a team.
template <class Member, detail::OneMatrix AView, ViewOfRank<1> TauView>
  requires Writable<AView> && detail::VectorsFor<TauView, AView>
KOKKOS_FORCEINLINE_FUNCTION int geqrf(const Member& member, const AView& a, const TauView& tau) {
  using namespace detail;
  return kernel::single_geqrf(kernel::InTeam<Member>{member}, matrix_ref(a), matrix_ref(tau));
}

/// serial::unmqr, shared out over a team.
template <class Member, detail::OneMatrix AView, ViewOfRank<1> TauView,
          detail::VectorsFor<AView> BView>
  requires Holds<TauView, scalar_of<AView>>
KOKKOS_FORCEINLINE_FUNCTION int unmqr(const Member& member, Side side, Op op, const AView& a,
                                      const TauView& tau, const BView& b) {
  using namespace detail;
  return kernel::single_unmqr(kernel::InTeam<Member>{member}, side, op, matrix_ref(a).as_const(),
                              matrix_ref(tau).as_const(), matrix_ref(b));
}

/// serial::gels, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::VectorsFor<AView> BView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int gels(const Member& member, const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_gels(kernel::InTeam<Member>{member}, matrix_ref(a), matrix_ref(b));
}

}  // namespace team
}  // namespace tessera
