#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/dense/gemv/single.hpp"
#include "tessera_compat/callers.hpp"

namespace tessera::detail::compat {

/// Op::conjugate, for which there is no letter, stands for any other.
KOKKOS_FORCEINLINE_FUNCTION Op op_of_letter(char letter) {
  const char lower = static_cast<char>(letter | ('a' - 'A'));
  return lower == 'n'                   ? Op::none
         : lower == 't'                 ? Op::transpose
         : lower == 'c' || lower == 'h' ? Op::conjugate_transpose
                                        : Op::conjugate;
}

/// The matrix gives the sizes, so the vectors may be longer.
template <class Workers, class Alpha, class A, class X, class Beta, class T>
KOKKOS_FORCEINLINE_FUNCTION int one_gemv(const Workers& workers, Op op, Alpha alpha,
                                         const MatrixRef<A>& a, const MatrixRef<X>& x, Beta beta,
                                         const MatrixRef<T>& y) {
  const auto size = oriented(op, a);
  return reported("gemv", kernel::single_gemv(workers, op, static_cast<lane_t<T>>(alpha), a,
                                              at_most(size.cols, x), static_cast<lane_t<T>>(beta),
                                              at_most(size.rows, y)));
}

template <class Callers, class Alpha, class AView, class XView, class Beta, class YView>
KOKKOS_FORCEINLINE_FUNCTION void gemv_by_letter(const Callers& callers, char trans, Alpha alpha,
                                                const AView& A, const XView& x, Beta beta,
                                                const YView& y) {
  const Op op = op_of_letter(trans);
  if (op == Op::conjugate) Kokkos::abort("KokkosBlas::gemv: trans must be N, T, C or H");
  callers.workers().barrier();
  if (one_gemv(callers.workers(), op, alpha, input(A), input(x), beta, ref(y)) != 0)
    Kokkos::abort("KokkosBlas::gemv: a vector is too short for the matrix");
}

/// One product, or with A of rank 3 one for each row of x and y.
template <class Trans>
struct Gemv {
  template <class Callers, class Alpha, class AView, class XView, class Beta, class YView>
  KOKKOS_FORCEINLINE_FUNCTION static int run(const Callers& callers, Alpha alpha, const AView& A,
                                             const XView& x, Beta beta, const YView& y) {
    const auto workers = callers.workers();
    if constexpr (!ViewOfRank<AView, 3>) {
      // Views that are read after a barrier are kept in memory on a GPU.
      const auto a = input(A);
      const auto from = input(x);
      const auto to = ref(y);
      workers.barrier();
      return one_gemv(workers, op_of<Trans>, alpha, a, from, beta, to);
    } else {
      workers.barrier();
      using Entry = const element_of<AView>;
      const auto first = oriented(
          op_of<Trans>, MatrixRef<Entry>{static_cast<Entry*>(A.data()), extent_of(A, 1),
                                         extent_of(A, 2), stride_of(A, 1), stride_of(A, 2)});
      const auto xs = at_most(first.cols, extent_of(A, 0), input(x).transposed());
      const auto ys = at_most(first.rows, xs.cols, ref(y).transposed());
      if (xs.cols != extent_of(A, 0) || xs.rows != first.cols) return reported("gemv", -2);
      if (ys.cols != xs.cols || ys.rows != first.rows) return reported("gemv", -3);
      workers.for_each_in_grid(ys.rows, ys.cols, [&](Index i, Index p) {
        auto row = first.top_rows(1);
        row.data += p * stride_of(A, 0) + i * first.row_stride;
        one_gemv(kernel::OneThread{}, conjugates(op_of<Trans>) ? Op::conjugate : Op::none, alpha,
                 row, xs.columns(p, 1), beta, MatrixRef<element_of<YView>>{&ys(i, p), 1, 1, 1, 1});
      });
      workers.barrier();
      return 0;
    }
  }
};

}  // namespace tessera::detail::compat
