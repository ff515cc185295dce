#pragma once

#include "tessera/banded/lu/spec.hpp"
#include "tessera/core/concepts.hpp"

// LU factors of band matrices. Factors and storage are LAPACK's; pivots are LAPACK's minus one. A
// band array has at least 2 kl + ku + 1 rows, of which the first kl take fill-in.
namespace tessera {
namespace batched {

/// getrf for bands with kl diagonals below and ku above. The matrices are square unless `rows` is
/// given.
template <ExecutionSpace Exec, ViewOfRank<3> ABView, detail::PivotView<2> Pivots,
          detail::InfoView<Exec> Info>
  requires Output<ABView, Exec> && Writable<Pivots> && AccessibleFrom<Pivots, Exec>
void gbtrf(const Exec& exec, int kl, int ku, const ABView& AB, const Pivots& pivots,
           const Info& info, std::int64_t rows = -1, const Options& options = {}) {
  using namespace detail;
  using Problem = GbtrfProblem<scalar_of<ABView>, scalar_of<Pivots>>;
  constexpr const char* routine = "batched::gbtrf";
  const auto a = band_batch(routine, batch_ref(AB), kl, ku, rows);
  spec::run(exec, Problem{routine, a, batch_ref(pivots), batch_ref(info)}, options);
}

/// Solves op(A[p]) X = B[p] in place, given gbtrf's factors.
template <ExecutionSpace Exec, ViewOfRank<2, 3> ABView, detail::PivotView<ABView::rank - 1> Pivots,
          ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<ABView, Exec, scalar_of<BView>> &&
           AccessibleFrom<Pivots, Exec>
void gbtrs(const Exec& exec, Op op, int kl, int ku, const ABView& AB, const Pivots& pivots,
           const BView& B, const Options& options = {}) {
  using namespace detail;
  using Problem = GbtrsProblem<scalar_of<BView>, scalar_of<Pivots>>;
  const auto b = batch_ref(B);
  const auto a = band_batch(Problem::routine, operand_ref(AB, b.count), kl, ku);
  spec::run(exec, Problem{op, a, operand_ref<2>(pivots, b.count), b}, options);
}

/// gbtrf and gbtrs in one launch. Where info(p) is not 0, B[p] is left as it was.
template <ExecutionSpace Exec, ViewOfRank<3> ABView, detail::PivotView<2> Pivots,
          ViewOfRank<2, 3> BView, detail::InfoView<Exec> Info>
  requires Output<ABView, Exec> && Output<BView, Exec> && Holds<BView, scalar_of<ABView>> &&
           Writable<Pivots> && AccessibleFrom<Pivots, Exec>
void gbsv(const Exec& exec, int kl, int ku, const ABView& AB, const Pivots& pivots, const BView& B,
          const Info& info, const Options& options = {}) {
  using namespace detail;
  using Problem = GbtrfProblem<scalar_of<ABView>, scalar_of<Pivots>>;
  constexpr const char* routine = "batched::gbsv";
  const auto a = band_batch(routine, batch_ref(AB), kl, ku);
  spec::run(exec, Problem{routine, a, batch_ref(pivots), batch_ref(info), batch_ref(B)}, options);
}

}  // namespace batched

namespace serial {

/// batched::gbtrf for one matrix. Returns info.
template <detail::OneMatrix ABView, detail::PivotView<1> Pivots>
  requires Writable<ABView> && Writable<Pivots>
KOKKOS_INLINE_FUNCTION int gbtrf(int kl, int ku, const ABView& ab, const Pivots& pivots,
                                 std::int64_t rows = -1) {
  using namespace detail;
  return kernel::single_gbsv(kernel::OneThread{}, matrix_ref(ab), matrix_ref(pivots), {}, kl, ku,
                             rows);
}

/// batched::gbtrs for one matrix.
template <detail::OneMatrix ABView, detail::PivotView<1> Pivots, detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int gbtrs(Op op, int kl, int ku, const ABView& ab, const Pivots& pivots,
                                 const BView& b) {
  using namespace detail;
  return kernel::single_gbtrs(kernel::OneThread{}, op, matrix_ref(ab).as_const(),
                              matrix_ref(pivots).as_const(), matrix_ref(b), kl, ku);
}

/// batched::gbsv for one matrix. Returns info.
template <detail::OneMatrix ABView, detail::PivotView<1> Pivots, detail::VectorsFor<ABView> BView>
  requires Writable<ABView> && Writable<Pivots>
KOKKOS_INLINE_FUNCTION int gbsv(int kl, int ku, const ABView& ab, const Pivots& pivots,
                                const BView& b) {
  using namespace detail;
  return kernel::single_gbsv(kernel::OneThread{}, matrix_ref(ab), matrix_ref(pivots), matrix_ref(b),
                             kl, ku);
}

}  // namespace serial

namespace team {

/// serial::gbtrf, with each step shared out.
template <class Member, detail::OneMatrix ABView, detail::PivotView<1> Pivots>
  requires Writable<ABView> && Writable<Pivots>
KOKKOS_INLINE_FUNCTION int gbtrf(const Member& member, int kl, int ku, const ABView& ab,
                                 const Pivots& pivots, std::int64_t rows = -1) {
  using namespace detail;
  return kernel::single_gbsv(kernel::WholeTeam(member), matrix_ref(ab), matrix_ref(pivots), {}, kl,
                             ku, rows);
}

/// serial::gbtrs, with a thread for each right-hand side.
template <class Member, detail::OneMatrix ABView, detail::PivotView<1> Pivots,
          detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int gbtrs(const Member& member, Op op, int kl, int ku, const ABView& ab,
                                 const Pivots& pivots, const BView& b) {
  using namespace detail;
  return kernel::single_gbtrs(kernel::WholeTeam(member), op, matrix_ref(ab).as_const(),
                              matrix_ref(pivots).as_const(), matrix_ref(b), kl, ku);
}

/// team::gbtrf and team::gbtrs.
template <class Member, detail::OneMatrix ABView, detail::PivotView<1> Pivots,
          detail::VectorsFor<ABView> BView>
  requires Writable<ABView> && Writable<Pivots>
KOKKOS_INLINE_FUNCTION int gbsv(const Member& member, int kl, int ku, const ABView& ab,
                                const Pivots& pivots, const BView& b) {
  using namespace detail;
  return kernel::single_gbsv(kernel::WholeTeam(member), matrix_ref(ab), matrix_ref(pivots),
                             matrix_ref(b), kl, ku);
}

}  // namespace team
}  // namespace tessera
