#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/gemv/single.hpp"
#include "tessera/dense/gemv/spec.hpp"

namespace tessera {
namespace batched {

/// Y[p] = alpha * op(A[p]) * X[p] + beta * Y[p] for every p. A is (batch, row, column), and X and Y
/// are (batch, length). A of rank 2 is shared by the batch. Throws std::invalid_argument on
/// mismatched extents or overlapping arguments.
template <ExecutionSpace Exec, ViewOfRank<2, 3> AView, ViewOfRank<2> XView, ViewOfRank<2> YView>
  requires Output<YView, Exec> && Input<AView, Exec, scalar_of<YView>> &&
           Input<XView, Exec, scalar_of<YView>>
void gemv(const Exec& exec, Op op, scalar_of<YView> alpha, const AView& A, const XView& X,
          scalar_of<YView> beta, const YView& Y, const Options& options = {}) {
  using namespace detail;
  const auto y = batch_ref(Y);
  const auto a = operand_ref(A, y.count);
  spec::run(exec,
            GemvProblem<scalar_of<YView>>{{alpha, a.with(oriented(op, a)), conjugates(op),
                                           batch_ref(X).all_const(), false, beta, y}},
            options);
}

}  // namespace batched

namespace serial {

/// One product on the calling thread. Returns 0, or -2 or -3 without writing if the length of x or
/// of y does not fit.
template <detail::OneMatrix AView, ViewOfRank<1> XView, ViewOfRank<1> YView>
  requires detail::VectorsFor<YView, AView> && Holds<XView, scalar_of<AView>>
KOKKOS_FORCEINLINE_FUNCTION int gemv(Op op, scalar_of<YView> alpha, const AView& a, const XView& x,
                                     scalar_of<YView> beta, const YView& y) {
  using namespace detail;
  return kernel::single_gemv(kernel::OneThread{}, op, alpha, matrix_ref(a).as_const(),
                             matrix_ref(x).as_const(), beta, matrix_ref(y));
}

}  // namespace serial

namespace team {

/// serial::gemv shared out over a team, all of which must call it. On return all of it sees y.
template <class Member, detail::OneMatrix AView, ViewOfRank<1> XView, ViewOfRank<1> YView>
  requires detail::VectorsFor<YView, AView> && Holds<XView, scalar_of<AView>>
KOKKOS_FORCEINLINE_FUNCTION int gemv(const Member& member, Op op, scalar_of<YView> alpha,
                                     const AView& a, const XView& x, scalar_of<YView> beta,
                                     const YView& y) {
  using namespace detail;
  return kernel::single_gemv(kernel::WholeTeam<Member>{member}, op, alpha, matrix_ref(a).as_const(),
                             matrix_ref(x).as_const(), beta, matrix_ref(y));
}

}  // namespace team
}  // namespace tessera
