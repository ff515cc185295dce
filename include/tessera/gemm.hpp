#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/gemm/single.hpp"
#include "tessera/dense/gemm/spec.hpp"
#include "tessera/exec/workers.hpp"

namespace tessera {
namespace detail {

/// A batch with C's element type, or one matrix of scalars that the whole batch shares.
template <class View, class Exec, class CView>
concept GemmOperand =
    ViewOfRank<View, 2, 3> &&
    Input<View, Exec, std::conditional_t<View::rank == 3, scalar_of<CView>, lane_of<CView>>>;

template <class T, class AView, class BView, class CView>
GemmProblem<T> gemm_problem(Op op_a, Op op_b, T alpha, const AView& A, const BView& B, T beta,
                            const CView& C) {
  const BatchRef<T> c = batch_ref(C);
  const BatchRef<const T> a = operand_ref(A, c.count);
  const BatchRef<const T> b = operand_ref(B, c.count);
  return {alpha,
          a.with(oriented(op_a, a)),
          conjugates(op_a),
          b.with(oriented(op_b, b)),
          conjugates(op_b),
          beta,
          c};
}

}  // namespace detail

namespace batched {

/// Computes C = alpha op(A) op(B) + beta C for each member of a batch.
/// The entries may be scalars or Packs.
/// @param exec The execution space instance.
/// @param op_a,op_b Whether A and B are transposed or conjugated.
/// @param alpha,beta With a beta of 0 the output is not read, and with an alpha of 0 the inputs are
///   not.
/// @param[in] A (batch, m, k). If it is transposed, its last two extents are swapped. Without the
///   batch index, one serves the whole batch.
/// @param[in] B (batch, k, n). If it is transposed, its last two extents are swapped. Without the
///   batch index, one serves the whole batch.
/// @param[in,out] C (batch, m, n).
/// @param options See GemmOptions.
/// @throws std::invalid_argument on mismatched extents or overlapping arguments.
template <ExecutionSpace Exec, class AView, class BView, ViewOfRank<3> CView>
  requires PackableOutput<CView, Exec> && detail::GemmOperand<AView, Exec, CView> &&
           detail::GemmOperand<BView, Exec, CView>
void gemm(const Exec& exec, Op op_a, Op op_b, lane_of<CView> alpha, const AView& A, const BView& B,
          lane_of<CView> beta, const CView& C, const GemmOptions& options = {}) {
  detail::spec::run(exec, detail::gemm_problem(op_a, op_b, alpha, A, B, beta, C), options);
}

/// Which back end the same call to gemm would run, and why not the others. It throws as gemm does.
template <ExecutionSpace Exec, class AView, class BView, ViewOfRank<3> CView>
  requires PackableOutput<CView, Exec> && detail::GemmOperand<AView, Exec, CView> &&
           detail::GemmOperand<BView, Exec, CView>
Selection explain_gemm(const Exec& /*exec*/, Op op_a, Op op_b, lane_of<CView> alpha, const AView& A,
                       const BView& B, lane_of<CView> beta, const CView& C,
                       const GemmOptions& options = {}) {
  return detail::spec::explain<Exec>(detail::gemm_problem(op_a, op_b, alpha, A, B, beta, C),
                                     options);
}

}  // namespace batched

namespace serial {

/// Computes C = alpha op(A) op(B) + beta C, on the calling thread.
/// The entries may be scalars or Packs.
/// @param op_a,op_b Whether A and B are transposed or conjugated.
/// @param alpha,beta With a beta of 0 the output is not read, and with an alpha of 0 the inputs are
///   not.
/// @param[in] A (m, k). If it is transposed, its last two extents are swapped.
/// @param[in] B (k, n). If it is transposed, its last two extents are swapped.
/// @param[in,out] C (m, n).
/// @return 0. If B or C does not fit, it returns -2 or -3 and writes nothing. A View of rank 1 is a
///   column.
template <ViewOfRank<1, 2> AView, ViewOfRank<1, 2> BView, ViewOfRank<1, 2> CView>
  requires Writable<CView> && Scalar<lane_of<CView>> && Holds<AView, scalar_of<CView>> &&
           Holds<BView, scalar_of<CView>>
KOKKOS_INLINE_FUNCTION int gemm(Op op_a, Op op_b, lane_of<CView> alpha, const AView& A,
                                const BView& B, lane_of<CView> beta, const CView& C) {
  using detail::matrix_ref;
  return detail::kernel::single_gemm(detail::kernel::OneThread{}, op_a, op_b, alpha,
                                     matrix_ref(A).as_const(), matrix_ref(B).as_const(), beta,
                                     matrix_ref(C));
}

}  // namespace serial

namespace team {

/// Does what serial::gemm does, shared out over a team.
/// @copydetails serial::gemm
/// @param member The Kokkos team handle. The whole team must make the call.
template <class Member, ViewOfRank<1, 2> AView, ViewOfRank<1, 2> BView, ViewOfRank<1, 2> CView>
  requires Writable<CView> && Scalar<lane_of<CView>> && Holds<AView, scalar_of<CView>> &&
           Holds<BView, scalar_of<CView>>
KOKKOS_INLINE_FUNCTION int gemm(const Member& member, Op op_a, Op op_b, lane_of<CView> alpha,
                                const AView& A, const BView& B, lane_of<CView> beta,
                                const CView& C) {
  using detail::matrix_ref;
  return detail::kernel::single_gemm(detail::kernel::WholeTeam<Member>{member}, op_a, op_b, alpha,
                                     matrix_ref(A).as_const(), matrix_ref(B).as_const(), beta,
                                     matrix_ref(C));
}

}  // namespace team
}  // namespace tessera
