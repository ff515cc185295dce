#pragma once

#include "tessera/banded/cholesky/spec.hpp"
#include "tessera/core/concepts.hpp"

// Cholesky factors and solves of Hermitian positive definite band matrices in LAPACK's storage.
namespace tessera {
namespace detail {

template <class View>
concept Band = ViewOfRank<View, 2> && Scalar<scalar_of<View>>;

}  // namespace detail

// AB is (batch, kd + 1, n), B is (batch, n) or (batch, n, nrhs) and info is (batch).
// Each routine throws std::invalid_argument on mismatched extents or overlapping arguments.
namespace batched {

/// Overwrites each matrix with its factor. info(p) is 0, or the 1-based first bad pivot.
template <ExecutionSpace Exec, ViewOfRank<3> ABView, detail::InfoView<Exec> Info>
  requires Output<ABView, Exec>
void pbtrf(const Exec& exec, Uplo uplo, const ABView& AB, const Info& info,
           const BandOptions& options = {}) {
  using namespace detail;
  spec::run(exec, PbtrfProblem<scalar_of<ABView>>{{batch_ref(AB), uplo}, batch_ref(info)}, options);
}

/// Overwrites B with the solutions, given pbtrf's factors. AB of rank 2 serves the whole batch.
template <ExecutionSpace Exec, ViewOfRank<2, 3> ABView, ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<ABView, Exec, scalar_of<BView>>
void pbtrs(const Exec& exec, Uplo uplo, const ABView& AB, const BView& B,
           const BandOptions& options = {}) {
  using namespace detail;
  const auto b = batch_ref(B);
  spec::run(exec, PbtrsProblem<scalar_of<BView>>({operand_ref(AB, b.count), uplo}, b), options);
}

/// pbtrf and pbtrs, fused where that saves a pass. Where info(p) is not 0, B[p] is unspecified.
template <ExecutionSpace Exec, ViewOfRank<3> ABView, ViewOfRank<2, 3> BView,
          detail::InfoView<Exec> Info>
  requires Output<ABView, Exec> && Output<BView, Exec> && Holds<BView, scalar_of<ABView>>
void pbsv(const Exec& exec, Uplo uplo, const ABView& AB, const BView& B, const Info& info,
          const BandOptions& options = {}) {
  using namespace detail;
  using Problem = PbsvProblem<scalar_of<ABView>>;
  spec::run(exec, Problem{{{batch_ref(AB), uplo}, batch_ref(info)}, batch_ref(B)}, options);
}

/// Solves op(T[p]) X = B[p] in place for triangular bands T. AB of rank 2 serves the whole batch.
template <ExecutionSpace Exec, ViewOfRank<2, 3> ABView, ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<ABView, Exec, scalar_of<BView>>
void tbsv(const Exec& exec, Uplo uplo, Op op, Diag diag, const ABView& AB, const BView& B,
          const BandOptions& options = {}) {
  using namespace detail;
  const auto b = batch_ref(B);
  spec::run(exec, TbsvProblem<scalar_of<BView>>(op, diag, {operand_ref(AB, b.count), uplo}, b),
            options);
}

}  // namespace batched

// One matrix on the calling thread: ab is (kd + 1, n), and b is (n) or (n, nrhs). Each returns
// LAPACK's info, or without writing -1 if ab has no rows and -2 if b has not n rows.
namespace serial {

/// batched::pbtrf for one matrix.
template <detail::Band ABView>
  requires Writable<ABView>
KOKKOS_INLINE_FUNCTION int pbtrf(Uplo uplo, const ABView& ab) {
  using namespace detail;
  return kernel::single_pbtrf(kernel::OneThread{}, uplo, matrix_ref(ab));
}

/// batched::pbtrs for one matrix.
template <detail::Band ABView, detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int pbtrs(Uplo uplo, const ABView& ab, const BView& b) {
  using namespace detail;
  return kernel::single_pbtrs(kernel::OneThread{}, uplo, matrix_ref(ab).as_const(), matrix_ref(b));
}

/// batched::pbsv for one matrix.
template <detail::Band ABView, detail::VectorsFor<ABView> BView>
  requires Writable<ABView>
KOKKOS_INLINE_FUNCTION int pbsv(Uplo uplo, const ABView& ab, const BView& b) {
  using namespace detail;
  return kernel::single_pbsv(kernel::OneThread{}, uplo, matrix_ref(ab), matrix_ref(b));
}

/// batched::tbsv for one matrix.
template <detail::Band ABView, detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int tbsv(Uplo uplo, Op op, Diag diag, const ABView& ab, const BView& b) {
  using namespace detail;
  return kernel::single_tbsv(kernel::OneThread{}, uplo, triangular_sweep(uplo, op, diag),
                             matrix_ref(ab).as_const(), matrix_ref(b));
}

}  // namespace serial

// The serial routines shared out over a team, all of which must call them. On return all of it
// has the same status and sees the results.
namespace team {

/// serial::pbtrf, shared out over a team.
template <class Member, detail::Band ABView>
  requires Writable<ABView>
KOKKOS_INLINE_FUNCTION int pbtrf(const Member& member, Uplo uplo, const ABView& ab) {
  using namespace detail;
  return kernel::single_pbtrf(kernel::WholeTeam<Member>{member}, uplo, matrix_ref(ab));
}

/// serial::pbtrs, shared out over a team.
template <class Member, detail::Band ABView, detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int pbtrs(const Member& member, Uplo uplo, const ABView& ab,
                                 const BView& b) {
  using namespace detail;
  return kernel::single_pbtrs(kernel::WholeTeam<Member>{member}, uplo, matrix_ref(ab).as_const(),
                              matrix_ref(b));
}

/// serial::pbsv, shared out over a team.
template <class Member, detail::Band ABView, detail::VectorsFor<ABView> BView>
  requires Writable<ABView>
KOKKOS_INLINE_FUNCTION int pbsv(const Member& member, Uplo uplo, const ABView& ab, const BView& b) {
  using namespace detail;
  return kernel::single_pbsv(kernel::WholeTeam<Member>{member}, uplo, matrix_ref(ab),
                             matrix_ref(b));
}

/// serial::tbsv, shared out over a team.
template <class Member, detail::Band ABView, detail::VectorsFor<ABView> BView>
KOKKOS_INLINE_FUNCTION int tbsv(const Member& member, Uplo uplo, Op op, Diag diag, const ABView& ab,
                                const BView& b) {
  using namespace detail;
  return kernel::single_tbsv(kernel::WholeTeam<Member>{member}, uplo,
                             triangular_sweep(uplo, op, diag), matrix_ref(ab).as_const(),
                             matrix_ref(b));
}

}  // namespace team
}  // namespace tessera
