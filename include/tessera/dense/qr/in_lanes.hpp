#pragma once

#include "tessera/dense/driver/systems.hpp"
#include "tessera/dense/qr/reflectors.hpp"

/// Householder QR (single.hpp) on Packs of reals, for a CPU's SIMD across the batch.
namespace tessera::detail::kernel {

struct FactorQrInLanes {
  static constexpr bool lower_triangle = false;

  template <Blocking Tiling, AnyWorkers Workers, class P>
  static Info<P> run(const Workers& workers, const MatrixRef<P> a, const MatrixRef<P>& /*b*/,
                     const MatrixRef<P> taus) {
    workers.for_each(min(a.rows, a.cols), [&](Index k) TESSERA_INLINED {
      const P tau = taus(k, 0) = k + 1 < a.rows ? form_reflector(a, k) : P(0);
      for_each_strip<4>(a.cols - k - 1, [&](auto width, Index first, Index count) TESSERA_INLINED {
        reflect_strip<width>(a, k, false, tau, a.columns(k + 1 + first, count));
      });
    });
    return {};
  }

 private:
  /// Leaves beta and v in column k, and returns tau.
  template <class P>
  [[gnu::always_inline]] static P form_reflector(const MatrixRef<P>& a, Index k) {
    using Real = lane_t<P>;
    const P top = a(k, k);
    P squares{};
    for (Index i = k + 1; i < a.rows; ++i) squares += a(i, k) * a(i, k);
    const auto norm = root_of(squares + top * top);
    P beta = -norm.value;
    arch::replace_where_greater(P(0).reals, top.reals, beta.reals, norm.value.reals);
    P tau = P(1) + pivot_size(top) * norm.reciprocal;
    P to_vector = P(1) / (top - beta);

    const P sizes = squares + pivot_size(top);
    if (any_greater(sizes, P(plain_squares<Real>)) ||
        any_greater(P(1 / plain_squares<Real>), squares)) [[unlikely]] {
      for (int lane = 0; lane < P::size; ++lane) {
        if (!(sizes[lane] > plain_squares<Real> || squares[lane] < 1 / plain_squares<Real>))
          continue;
        const MatrixRef<Real> column{&a(k, k)[lane], a.rows - k, 1, a.row_stride * P::size, 0};
        const auto [reflector, scale] = scaled_reflector(column);
        for (Index i = 1; i < column.rows; ++i) column(i, 0) *= scale;
        beta[lane] = reflector.diagonal;
        tau[lane] = reflector.tau;
        to_vector[lane] = reflector.to_vector;
      }
    }
    a(k, k) = beta;
    for (Index i = k + 1; i < a.rows; ++i) a(i, k) *= to_vector;
    return tau;
  }
};

}  // namespace tessera::detail::kernel
