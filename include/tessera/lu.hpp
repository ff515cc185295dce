#pragma once

#include "tessera/band_lu.hpp"
#include "tessera/core/concepts.hpp"
#include "tessera/dense/driver/in_kernel.hpp"
#include "tessera/dense/lu/spec.hpp"

// LU factors of dense matrices. Factors are LAPACK's; pivots are LAPACK's minus one.
namespace tessera {
namespace detail {

template <class View, int Rank>
using pivots_or_stand_in =
    std::conditional_t<std::same_as<View, NoPivoting>,
                       Kokkos::View<std::conditional_t<Rank == 1, int*, int**>>, View>;

/// With no disjunction, which would hide from an error message what is wrong.
template <class View, int Rank>
concept PivotsOrNone = ViewOfRank<pivots_or_stand_in<View, Rank>, Rank> &&
                       std::integral<scalar_of<pivots_or_stand_in<View, Rank>>>;

template <class View, class Exec>
concept PivotsIn = std::same_as<View, NoPivoting> || AccessibleFrom<View, Exec>;

template <class View>
concept WritablePivots = std::same_as<View, NoPivoting> || Writable<View>;

template <class Pivots>
KOKKOS_FORCEINLINE_FUNCTION auto pivots_ref(const Pivots& pivots) {
  if constexpr (std::same_as<Pivots, NoPivoting>) {
    return kernel::no_pivots();
  } else {
    return matrix_ref(pivots);
  }
}

template <class Pivots>
using pivot_of = std::remove_cvref_t<decltype(*pivots_ref(std::declval<Pivots>()).data)>;

/// Those of `count` members, which share them if they have no batch index.
template <class Pivots>
auto pivots_of_batch(const Pivots& pivots, Index count) {
  using Batch = Members<std::remove_pointer_t<decltype(pivots_ref(pivots).data)>>;
  if constexpr (ViewOfRank<Pivots, 2>) {
    return Batch{batch_ref(pivots)};
  } else {
    return Batch{{pivots_ref(pivots), count, 0}};
  }
}

}  // namespace detail

// Matrices are (batch, row, column), pivots (batch, step) and B (batch, n) or (batch, n, nrhs).
// An input without the batch index serves the whole batch. NoPivoting{} may
// take the place of the pivots. Each routine throws std::invalid_argument on mismatched extents or
// overlapping arguments, and fills a member's output with NaN if one of its pivots is not a row.
namespace batched {

/// info(p) is 0, or the 1-based first zero or NaN on the diagonal of U.
template <ExecutionSpace Exec, ViewOfRank<3> AView, detail::PivotsOrNone<2> Pivots,
          detail::InfoView<Exec> Info>
  requires Output<AView, Exec> && detail::WritablePivots<Pivots> && detail::PivotsIn<Pivots, Exec>
void getrf(const Exec& exec, const AView& A, const Pivots& pivots, const Info& info,
           const Options& options = {}) {
  using namespace detail;
  using Problem = GetrfProblem<scalar_of<AView>, pivot_of<Pivots>>;
  const auto steps = pivots_of_batch(pivots, extent_of(A, 0));
  spec::run(exec, Problem{{.a = {batch_ref(A)}, .steps = steps, .info = {batch_ref(info)}}},
            options);
}

/// Solves op(A[p]) X = B[p] in place, given getrf's factors.
template <ExecutionSpace Exec, ViewOfRank<2, 3> AView, detail::PivotsOrNone<AView::rank - 1> Pivots,
          ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<AView, Exec, scalar_of<BView>> &&
           detail::PivotsIn<Pivots, Exec>
void getrs(const Exec& exec, Op op, const AView& A, const Pivots& pivots, const BView& B,
           const Options& options = {}) {
  using namespace detail;
  using Problem = GetrsProblem<scalar_of<BView>, pivot_of<Pivots>>;
  const auto b = batch_ref(B);
  spec::run(
      exec,
      Problem{{{operand_ref(A, b.count)}, {b}, pivots_of_batch(pivots, b.count).all_const()}, op},
      options);
}

/// getrf and getrs in one pass over memory. Where info(p) is not 0, B[p] is unspecified.
template <ExecutionSpace Exec, ViewOfRank<3> AView, detail::PivotsOrNone<2> Pivots,
          ViewOfRank<2, 3> BView, detail::InfoView<Exec> Info>
  requires Output<AView, Exec> && Output<BView, Exec> && Holds<BView, scalar_of<AView>> &&
           detail::WritablePivots<Pivots> && detail::PivotsIn<Pivots, Exec>
void gesv(const Exec& exec, const AView& A, const Pivots& pivots, const BView& B, const Info& info,
          const Options& options = {}) {
  using namespace detail;
  using Problem = GesvProblem<scalar_of<AView>, pivot_of<Pivots>>;
  const auto steps = pivots_of_batch(pivots, extent_of(A, 0));
  spec::run(exec, Problem{{{{batch_ref(A)}, {batch_ref(B)}, steps, {batch_ref(info)}}}}, options);
}

/// Overwrites each matrix with its inverse. info is as for getrf; where it is not 0, A[p] is
/// unspecified.
template <ExecutionSpace Exec, ViewOfRank<3> AView, detail::InfoView<Exec> Info>
  requires Output<AView, Exec>
void invert(const Exec& exec, const AView& A, const Info& info, const Options& options = {}) {
  using namespace detail;
  spec::run(exec, InvertProblem<scalar_of<AView>>{{.a = {batch_ref(A)}, .info = {batch_ref(info)}}},
            options);
}

/// Swaps row j of each matrix with its row pivots(p, j), for each j in turn.
template <ExecutionSpace Exec, detail::PivotView<1, 2> Pivots, ViewOfRank<2, 3> AView>
  requires Output<AView, Exec> && AccessibleFrom<Pivots, Exec>
void laswp(const Exec& exec, Direction direction, const Pivots& pivots, const AView& A,
           const Options& options = {}) {
  using namespace detail;
  using Problem = LaswpProblem<scalar_of<AView>, scalar_of<Pivots>>;
  spec::run(exec, Problem{direction, operand_ref<2>(pivots, extent_of(A, 0)), batch_ref(A)},
            options);
}

}  // namespace batched

// One matrix on the calling thread. Each returns LAPACK's info, or without writing minus the
// position among the Views of one that does not fit. Pivots fit only if each is a row, and their
// type holds every row. A matrix to invert has order 256 at most.
namespace serial {

/// batched::getrf for one matrix.
template <detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots>
  requires Writable<AView> && detail::WritablePivots<Pivots>
KOKKOS_FORCEINLINE_FUNCTION int getrf(const AView& a, const Pivots& pivots) {
  using namespace detail;
  return kernel::single_gesv(kernel::Alone<AView>{}, matrix_ref(a), pivots_ref(pivots),
                             matrix_ref(a).columns(0, 0));
}

/// batched::getrs for one matrix.
template <detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots, detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int getrs(Op op, const AView& a, const Pivots& pivots, const BView& b) {
  using namespace detail;
  return kernel::single_getrs(kernel::Alone<AView>{}, op, matrix_ref(a).as_const(),
                              pivots_ref(pivots).as_const(), matrix_ref(b));
}

/// batched::gesv for one matrix.
template <detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots, detail::VectorsFor<AView> BView>
  requires Writable<AView> && detail::WritablePivots<Pivots>
KOKKOS_FORCEINLINE_FUNCTION int gesv(const AView& a, const Pivots& pivots, const BView& b) {
  using namespace detail;
  return kernel::single_gesv(kernel::Alone<AView>{}, matrix_ref(a), pivots_ref(pivots),
                             matrix_ref(b));
}

/// batched::invert for one matrix.
template <detail::OneMatrix AView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int invert(const AView& a) {
  using namespace detail;
  return kernel::single_invert(kernel::Alone<AView>{}, matrix_ref(a));
}

/// batched::laswp for one matrix.
template <detail::PivotView<1> Pivots, ViewOfRank<1, 2> AView>
  requires Writable<AView>
KOKKOS_INLINE_FUNCTION int laswp(Direction direction, const Pivots& pivots, const AView& a) {
  using namespace detail;
  return kernel::swap_rows(direction, matrix_ref(pivots).as_const(), matrix_ref(a));
}

}  // namespace serial

// The serial routines shared out over a team, all of which must call them. On return all of it has
// the same status and sees the results.
namespace team {

/// serial::getrf, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots>
  requires Writable<AView> && detail::WritablePivots<Pivots>
KOKKOS_FORCEINLINE_FUNCTION int getrf(const Member& member, const AView& a, const Pivots& pivots) {
  using namespace detail;
  return kernel::single_gesv(kernel::InTeam<Member>{member}, matrix_ref(a), pivots_ref(pivots),
                             matrix_ref(a).columns(0, 0));
}

/// serial::getrs, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots,
          detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int getrs(const Member& member, Op op, const AView& a,
                                      const Pivots& pivots, const BView& b) {
  using namespace detail;
  return kernel::single_getrs(kernel::InTeam<Member>{member}, op, matrix_ref(a).as_const(),
                              pivots_ref(pivots).as_const(), matrix_ref(b));
}

/// serial::gesv, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::PivotsOrNone<1> Pivots,
          detail::VectorsFor<AView> BView>
  requires Writable<AView> && detail::WritablePivots<Pivots>
KOKKOS_FORCEINLINE_FUNCTION int gesv(const Member& member, const AView& a, const Pivots& pivots,
                                     const BView& b) {
  using namespace detail;
  return kernel::single_gesv(kernel::InTeam<Member>{member}, matrix_ref(a), pivots_ref(pivots),
                             matrix_ref(b));
}

/// serial::invert, shared out over a team.
template <class Member, detail::OneMatrix AView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int invert(const Member& member, const AView& a) {
  using namespace detail;
  return kernel::single_invert(kernel::InTeam<Member>{member}, matrix_ref(a));
}

}  // namespace team
}  // namespace tessera
