#pragma once

#include "tessera/exec/parallel_steps.hpp"
#include "tessera_compat/entrywise.hpp"
#include "tessera_compat/errors.hpp"
#include "tessera_compat/gemv.hpp"

/// The KokkosBlas calls that launch a kernel.
namespace tessera::detail::compat {

template <class R, class Factor, class X>
struct ScaleRow {
  MatrixRef<R> result;
  Factor factor;
  MatrixRef<const X> x;

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (Index j = 0; j < x.cols; ++j) {
      if constexpr (AnyView<Factor>) {
        result(i, j) = input(factor)(factor.rank() == 0 ? 0 : j, 0) * x(i, j);
      } else {
        result(i, j) = factor == Factor{} ? R{} : static_cast<R>(factor * x(i, j));
      }
    }
  }
};

template <class Exec, class RView, class Factor, class XView>
void scale_columns(const Exec& exec, const RView& R, const Factor& factor, const XView& X) {
  const auto x = input(X);
  const auto result = ref(R);
  if (!same_shape(x, result)) refuse("scal", "R is ", result.shape(), " but X is ", x.shape());
  if constexpr (AnyView<Factor>) {
    if (factor.rank() > 0 && input(factor).rows < x.cols)
      refuse("scal", "X has ", x.cols, " columns but there are ", input(factor).rows, " factors");
  }
  for_each_index(exec, "tessera::scal", x.rows,
                 ScaleRow<element_of<RView>, Factor, std::remove_const_t<element_of<XView>>>{
                     result, factor, x});
}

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
  if (op == Op::conjugate) refuse("gemv", "trans is '", trans, "'; it must be N, T or C");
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
