#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/cholesky/spec.hpp"
#include "tessera/dense/driver/in_kernel.hpp"

// Cholesky factors and solves of dense Hermitian positive definite matrices. Only the triangle
// `uplo` is touched.
namespace tessera {

// A is (batch, row, column), and B (batch, row) or (batch, row, column). An input without the
// batch index serves the whole batch. Each routine throws std::invalid_argument on mismatched
// extents or overlapping arguments.
namespace batched {

/// Overwrites each triangle with its factor. info(p) is 0, or the 1-based first bad pivot.
template <ExecutionSpace Exec, ViewOfRank<3> AView, detail::InfoView<Exec> Info>
  requires Output<AView, Exec>
void potrf(const Exec& exec, Uplo uplo, const AView& A, const Info& info,
           const Options& options = {}) {
  using namespace detail;
  spec::run(exec,
            PotrfProblem<scalar_of<AView>>{{.a = {batch_ref(A)}, .info = {batch_ref(info)}}, uplo},
            options);
}

/// Overwrites B with the solutions, given potrf's factors.
template <ExecutionSpace Exec, ViewOfRank<2, 3> AView, ViewOfRank<2, 3> BView>
  requires Output<BView, Exec> && Input<AView, Exec, scalar_of<BView>>
void potrs(const Exec& exec, Uplo uplo, const AView& A, const BView& B,
           const Options& options = {}) {
  using namespace detail;
  const auto b = batch_ref(B);
  spec::run(exec, PotrsProblem<scalar_of<BView>>{{{operand_ref(A, b.count)}, {b}}, uplo}, options);
}

/// potrf and potrs in one pass over memory. Where info(p) is not 0, B[p] is unspecified.
template <ExecutionSpace Exec, ViewOfRank<3> AView, ViewOfRank<2, 3> BView,
          detail::InfoView<Exec> Info>
  requires Output<AView, Exec> && Output<BView, Exec> && Holds<BView, scalar_of<AView>>
void posv(const Exec& exec, Uplo uplo, const AView& A, const BView& B, const Info& info,
          const Options& options = {}) {
  using namespace detail;
  using Problem = PosvProblem<scalar_of<AView>>;
  spec::run(exec,
            Problem{{{.a = {batch_ref(A)}, .b = {batch_ref(B)}, .info = {batch_ref(info)}}, uplo}},
            options);
}

}  // namespace batched

// One matrix on the calling thread. Each returns LAPACK's info, or without writing minus the
// position among the Views of one that does not fit.
namespace serial {

/// batched::potrf for one matrix.
template <detail::OneMatrix AView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int potrf(Uplo uplo, const AView& a) {
  using namespace detail;
  return kernel::single_cholesky(kernel::Alone<AView>{}, uplo, matrix_ref(a),
                                 matrix_ref(a).columns(0, 0));
}

/// batched::potrs for one matrix.
template <detail::OneMatrix AView, detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int potrs(Uplo uplo, const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_cholesky(kernel::Alone<AView>{}, uplo, matrix_ref(a).as_const(),
                                 matrix_ref(b));
}

/// batched::posv for one matrix.
template <detail::OneMatrix AView, detail::VectorsFor<AView> BView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int posv(Uplo uplo, const AView& a, const BView& b) {
  using namespace detail;
  return kernel::single_cholesky(kernel::Alone<AView>{}, uplo, matrix_ref(a), matrix_ref(b));
}

}  // namespace serial

// The serial routines shared out over a team, all of which must call them. On return all of it has
// the same status and sees the results.
namespace team {

/// serial::potrf, shared out over a team.
template <class Member, detail::OneMatrix AView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int potrf(const Member& member, Uplo uplo, const AView& a) {
  using namespace detail;
  return kernel::single_cholesky(kernel::InTeam<Member>{member}, uplo, matrix_ref(a),
                                 matrix_ref(a).columns(0, 0));
}

/// serial::potrs, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::VectorsFor<AView> BView>
KOKKOS_FORCEINLINE_FUNCTION int potrs(const Member& member, Uplo uplo, const AView& a,
                                      const BView& b) {
  using namespace detail;
  return kernel::single_cholesky(kernel::InTeam<Member>{member}, uplo, matrix_ref(a).as_const(),
                                 matrix_ref(b));
}

/// serial::posv, shared out over a team.
template <class Member, detail::OneMatrix AView, detail::VectorsFor<AView> BView>
  requires Writable<AView>
KOKKOS_FORCEINLINE_FUNCTION int posv(const Member& member, Uplo uplo, const AView& a,
                                     const BView& b) {
  using namespace detail;
  return kernel::single_cholesky(kernel::InTeam<Member>{member}, uplo, matrix_ref(a),
                                 matrix_ref(b));
}

}  // namespace team
}  // namespace tessera
