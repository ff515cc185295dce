#pragma once

#include "tessera/banded/tridiagonal/spec.hpp"
#include "tessera/core/concepts.hpp"

// Tridiagonal matrices, as LAPACK holds them: a diagonal of n entries, and at least n - 1 on a
// side.
namespace tessera {
namespace detail {

template <class View, class OffDiagonal>
concept DiagonalFor = Scalar<scalar_of<OffDiagonal>> && Holds<View, real_t<scalar_of<OffDiagonal>>>;

template <class View, class Sides>
concept OneDiagonalFor = ViewOfRank<View, 1> && Scalar<scalar_of<View>> && VectorsFor<Sides, View>;

template <class Workers, class DLView, class DView, class DUView, class BView>
KOKKOS_FORCEINLINE_FUNCTION int gtsv_by(const Workers& workers, const DLView& dl, const DView& d,
                                        const DUView& du, const BView& b, bool periodic) {
  return kernel::single_gtsv<Workers, scalar_of<BView>>(
      workers, {matrix_ref(dl).as_const(), matrix_ref(d).as_const(), matrix_ref(du).as_const()},
      matrix_ref(b), periodic);
}

}  // namespace detail

namespace batched {

/// Overwrites B, (batch, n) or (batch, n, nrhs), with the solutions for any nonsingular matrices,
/// which are not changed. DL(p, i) is entry (i + 1, i) and DU(p, i) entry (i, i + 1), modulo n if
/// periodic; diagonals of rank 1 serve the whole batch. info(p) is 0, or a 1-based step whose
/// pivot is zero, NaN or only rounding, and B[p] is then NaN.
template <ExecutionSpace Exec, ViewOfRank<1, 2> DLView, ViewOfRank<1, 2> DView,
          ViewOfRank<1, 2> DUView, ViewOfRank<2, 3> BView, detail::InfoView<Exec> Info>
  requires Output<BView, Exec> && Input<DLView, Exec, scalar_of<BView>> &&
           Input<DView, Exec, scalar_of<BView>> && Input<DUView, Exec, scalar_of<BView>>
void gtsv(const Exec& exec, const DLView& DL, const DView& D, const DUView& DU, const BView& B,
          const Info& info, const LineOptions& options = {}) {
  using namespace detail;
  const auto b = batch_ref(B);
  spec::run(exec,
            GtsvProblem<scalar_of<BView>>{"batched::gtsv",
                                          options.periodic,
                                          {operand_ref<2>(DL, b.count)},
                                          {operand_ref<2>(D, b.count)},
                                          {operand_ref<2>(DU, b.count)},
                                          {b},
                                          batch_ref(info)},
            {options.backend, options.explain});
}

/// Overwrites each Hermitian positive definite matrix with its L * D * L'. D and E are (batch,
/// entry), and D is real. info(p) is 0, or the 1-based first pivot that is NaN, or not above its
/// rounding error.
template <ExecutionSpace Exec, ViewOfRank<2> DView, ViewOfRank<2> EView,
          detail::InfoView<Exec> Info>
  requires Output<DView, Exec> && Output<EView, Exec> && detail::DiagonalFor<DView, EView>
void pttrf(const Exec& exec, const DView& D, const EView& E, const Info& info,
           const Options& options = {}) {
  using namespace detail;
  spec::run(exec, PttrfProblem<scalar_of<EView>>{batch_ref(D), batch_ref(E), batch_ref(info)},
            options);
}

/// Overwrites B, (batch, n) or (batch, n, nrhs), with the solutions. `uplo` says which side of the
/// diagonal E came from. D and E of rank 1 serve the whole batch.
template <ExecutionSpace Exec, ViewOfRank<1, 2> DView, ViewOfRank<DView::rank> EView,
          ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<EView, Exec, scalar_of<BView>> &&
           AccessibleFrom<DView, Exec> && detail::DiagonalFor<DView, EView>
void pttrs(const Exec& exec, Uplo uplo, const DView& D, const EView& E, const BView& B,
           const Options& options = {}) {
  using namespace detail;
  using Problem = PttrsProblem<scalar_of<BView>>;
  const auto b = batch_ref(B);
  spec::run(exec, Problem{uplo, {operand_ref<2>(D, b.count)}, {operand_ref<2>(E, b.count)}, {b}},
            options);
}

}  // namespace batched

namespace serial {

/// batched::gtsv for one matrix. It needs no workspace. Returns info.
template <class DLView, class DView, class DUView, class BView>
  requires detail::OneDiagonalFor<DLView, BView> && detail::OneDiagonalFor<DView, BView> &&
           detail::OneDiagonalFor<DUView, BView>
KOKKOS_INLINE_FUNCTION int gtsv(const DLView& dl, const DView& d, const DUView& du, const BView& b,
                                const LineOptions& options = {}) {
  return detail::gtsv_by(detail::kernel::OneThread{}, dl, d, du, b, options.periodic);
}

/// batched::pttrf for one matrix. Returns info.
template <ViewOfRank<1> DView, ViewOfRank<1> EView>
  requires Writable<DView> && Writable<EView> && detail::DiagonalFor<DView, EView>
KOKKOS_INLINE_FUNCTION int pttrf(const DView& d, const EView& e) {
  return detail::kernel::single_pttrf(detail::matrix_ref(d), detail::matrix_ref(e));
}

/// batched::pttrs for one matrix.
template <ViewOfRank<1> DView, ViewOfRank<1> EView, detail::VectorsFor<EView> BView>
  requires detail::DiagonalFor<DView, EView>
KOKKOS_INLINE_FUNCTION int pttrs(Uplo uplo, const DView& d, const EView& e, const BView& b) {
  using namespace detail;
  return kernel::single_pttrs(uplo, matrix_ref(d).as_const(), matrix_ref(e).as_const(),
                              matrix_ref(b));
}

}  // namespace serial

namespace team {

/// serial::gtsv, with a thread for each right-hand side.
template <class Member, class DLView, class DView, class DUView, class BView>
  requires detail::OneDiagonalFor<DLView, BView> && detail::OneDiagonalFor<DView, BView> &&
           detail::OneDiagonalFor<DUView, BView>
KOKKOS_INLINE_FUNCTION int gtsv(const Member& member, const DLView& dl, const DView& d,
                                const DUView& du, const BView& b, const LineOptions& options = {}) {
  return detail::gtsv_by(detail::kernel::WholeTeam(member), dl, d, du, b, options.periodic);
}

/// serial::pttrf, by one thread of the team.
template <class Member, ViewOfRank<1> DView, ViewOfRank<1> EView>
  requires Writable<DView> && Writable<EView> && detail::DiagonalFor<DView, EView>
KOKKOS_INLINE_FUNCTION int pttrf(const Member& member, const DView& d, const EView& e) {
  using namespace detail;
  return kernel::for_each_side(kernel::WholeTeam(member), matrix_ref(d), [&](const auto& diagonal) {
    return kernel::single_pttrf(diagonal, matrix_ref(e));
  });
}

/// serial::pttrs, with a thread for each right-hand side.
template <class Member, ViewOfRank<1> DView, ViewOfRank<1> EView, detail::VectorsFor<EView> BView>
  requires detail::DiagonalFor<DView, EView>
KOKKOS_INLINE_FUNCTION int pttrs(const Member& member, Uplo uplo, const DView& d, const EView& e,
                                 const BView& b) {
  using namespace detail;
  return kernel::for_each_side(kernel::WholeTeam(member), matrix_ref(b), [&](const auto& side) {
    return kernel::single_pttrs(uplo, matrix_ref(d).as_const(), matrix_ref(e).as_const(), side);
  });
}

}  // namespace team
}  // namespace tessera
