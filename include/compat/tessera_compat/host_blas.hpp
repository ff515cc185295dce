#pragma once

#include "tessera/exec/parallel_steps.hpp"
#include "tessera_compat/errors.hpp"
#include "tessera_compat/gemv.hpp"

/// KokkosBlas::gemv, with a thread for each row.
namespace tessera::detail::compat {

template <class A, class X, class T>
struct GemvRow {
  Op op;
  T alpha;
  MatrixRef<A> a;
  MatrixRef<X> x;
  T beta;
  MatrixRef<T> y;

  KOKKOS_FUNCTION void operator()(Index i) const {
    one_gemv(kernel::OneThread{}, op, alpha, a.transposed().columns(i, 1).transposed(), x, beta,
             MatrixRef<T>{&y(i, 0), 1, 1, 1, 1});
  }
};

template <class Exec, class Alpha, class AView, class XView, class Beta, class YView>
void whole_gemv(const Exec& exec, char trans, Alpha alpha, const AView& A, const XView& X,
                Beta beta, const YView& Y) {
  using T = element_of<YView>;
  const Op op = op_of_letter(trans);
  if (op == Op::conjugate) refuse("gemv", "trans is '", trans, "'; it must be N, T, C or H");
  const auto a = oriented(op, input(A));
  const auto x = input(X);
  const auto y = ref(Y);
  if (a.cols != x.rows || a.rows != y.rows)
    refuse("gemv", "op(A) is ", a.shape(), " but x has ", x.rows, " entries and y has ", y.rows);
  for_each_index(exec, "tessera::gemv", y.rows,
                 GemvRow<const element_of<AView>, const element_of<XView>, T>{
                     conjugates(op) ? Op::conjugate : Op::none, static_cast<T>(alpha), a, x,
                     static_cast<T>(beta), y});
}

}  // namespace tessera::detail::compat
