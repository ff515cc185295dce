#pragma once

#include "tessera/gemm.hpp"
#include "tessera_compat/errors.hpp"
#include "tessera_compat/gemv.hpp"

namespace tessera::detail::compat {

/// Columns from `first` on, as `count` panels of `width`.
template <class T>
BatchRef<T> panels_of(const MatrixRef<T>& matrix, Index first, Index count, Index width) {
  return {matrix.columns(first, width), count, width * matrix.col_stride};
}

/// A CPU gives each member of a batch to one thread, so this cuts C into a panel for each.
template <class Exec, class T>
void whole_gemm(const Exec& exec, Op op_a, Op op_b, T alpha, const MatrixRef<const T>& a,
                const MatrixRef<const T>& b, T beta, const MatrixRef<T>& c) {
  if (c.rows > c.cols)
    return whole_gemm(exec, op_b, op_a, alpha, b.transposed(), a.transposed(), beta,
                      c.transposed());
  const auto multiply = [&](Index first, Index count, Index width) {
    spec::run(exec, GemmProblem<T>{alpha,
                                   {a, count, 0},
                                   conjugates(op_a),
                                   panels_of(b, first, count, width),
                                   conjugates(op_b),
                                   beta,
                                   panels_of(c, first, count, width)});
  };
  const Index count =
      kernel::is_gpu<Exec> ? 1 : std::clamp<Index>(c.cols / 16, 1, exec.concurrency());
  multiply(0, count, c.cols / count);
  if (const Index rest = c.cols % count; rest > 0) multiply(c.cols - rest, 1, rest);
}

}  // namespace tessera::detail::compat

namespace KokkosBlas {

/// C = alpha op(A) op(B) + beta C, where each `trans` starts with N, T, C or H. It does not wait.
template <tessera::ExecutionSpace Exec, class AView, class BView, class CView>
void gemm(const Exec& exec, const char* trans_a, const char* trans_b,
          typename AView::const_value_type& alpha, const AView& A, const BView& B,
          typename CView::const_value_type& beta, const CView& C) {
  using namespace tessera::detail;
  using namespace tessera::detail::compat;
  const tessera::Op op_a = op_of_letter(trans_a[0]);
  const tessera::Op op_b = op_of_letter(trans_b[0]);
  if (op_a == tessera::Op::conjugate || op_b == tessera::Op::conjugate)
    refuse("gemm", "the modes are '", trans_a, "' and '", trans_b, "'; each must be N, T, C or H");
  const auto a = oriented(op_a, input(A));
  const auto b = oriented(op_b, input(B));
  const auto c = ref(C);
  if (a.rows != c.rows || a.cols != b.rows || b.cols != c.cols)
    refuse("gemm", "op(A) is ", a.shape(), ", op(B) is ", b.shape(), " and C is ", c.shape());
  with_runtime_errors([&] { whole_gemm(exec, op_a, op_b, alpha, a, b, beta, c); });
}

template <class AView, class BView, class CView>
void gemm(const char* trans_a, const char* trans_b, typename AView::const_value_type& alpha,
          const AView& A, const BView& B, typename CView::const_value_type& beta, const CView& C) {
  KokkosBlas::gemm(typename CView::execution_space(), trans_a, trans_b, alpha, A, B, beta, C);
}

}  // namespace KokkosBlas
