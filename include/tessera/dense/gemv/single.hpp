#pragma once

#include "tessera/core/refs.hpp"
#include "tessera/exec/workers.hpp"

namespace tessera::detail::kernel {

/// y = alpha * op(a) * x + beta * y, with the rows shared out. Returns 0, or -2 or -3 without
/// writing if the length of x or of y does not fit.
template <class Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_gemv(const Workers& workers, Op op, T alpha,
                                            const MatrixRef<const T>& given,
                                            const MatrixRef<const T>& x, T beta,
                                            const MatrixRef<T>& y) {
  const MatrixRef<const T> a = oriented(op, given);
  if (x.rows != a.cols) return -2;
  if (y.rows != a.rows) return -3;
  const bool only_scales = alpha == T{} || a.cols == 0;
  workers.for_each(a.rows, [&](Index i) {
    T sum{};
    for (Index k = 0; k < (only_scales ? 0 : a.cols); ++k)
      sum = multiply_add(conj_if(conjugates(op), a(i, k)), x(k, 0), sum);
    y(i, 0) = only_scales ? scaled(beta, y(i, 0)) : alpha * sum + scaled(beta, y(i, 0));
  });
  workers.barrier();
  return 0;
}

}  // namespace tessera::detail::kernel
