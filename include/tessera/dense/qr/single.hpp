#pragma once

#include "tessera/dense/qr/panel.hpp"
#include "tessera/dense/triangular/single.hpp"

namespace tessera::detail::kernel {

/// Applies I - tau v v' to the rows of b from k on. v is 1, and then column k of a below row k.
template <class Workers, class Entry, class T, class I>
KOKKOS_FORCEINLINE_FUNCTION void reflect(const Workers& workers, const MatrixRef<Entry, I>& a, I k,
                                         bool conjugate, T tau, const MatrixRef<T, I>& b) {
  const auto v = [&](I i) { return i == 0 ? T{1} : conj_if(conjugate, a(k + i, k)); };
  const auto reflect_column = [&](const auto& sharers, I j) {
    const T weight =
        tau * sharers.sum(b.rows - k, [&](I i) { return conj_if(true, v(i)) * b(k + i, j); });
    if (sharers.headcount() > 1) sharers.barrier();
    sharers.for_each(b.rows - k,
                     [&](I i) { b(k + i, j) = less_product(b(k + i, j), v(i), weight); });
  };
  if (4 * b.cols < workers.headcount()) {
    for (I j = 0; j < b.cols; ++j) reflect_column(workers, j);
  } else {
    workers.for_each(b.cols, [&](I j) { reflect_column(OneThread{}, j); });
  }
  workers.barrier();
}

/// The textbook's Householder QR, for any workers and any number of rows.
template <class Workers, class T, class I, class Taus>
KOKKOS_FORCEINLINE_FUNCTION void factor_qr_in_memory(const Workers& workers,
                                                     const MatrixRef<T, I> a,
                                                     const MatrixRef<T, I> b, const Taus taus) {
  for (I k = 0; k < lesser(a.rows, a.cols); ++k) {
    const auto size = [&](I i) { return pivot_size(a(k + i, k)); };
    const auto largest = static_cast<I>(workers.first_largest(a.rows - k, size));
    const real_t<T> scale = normalizing_scale<real_t<T>>(leading_bits(size(largest)));
    const Reflector<T> reflector(scale, a(k, k), workers.sum(a.rows - k - 1, [&](I i) {
      const T entry = a(k + 1 + i, k) * scale;
      return real_part(conj_if(true, entry) * entry);
    }));
    workers.barrier();
    workers.for_each(a.rows - k, [&](I i) {
      a(k + i, k) = i == 0 ? reflector.diagonal : a(k + i, k) * scale * reflector.to_vector;
      if (i == 0 && taus.cols > 0) taus(k, 0) = reflector.tau;
    });
    workers.barrier();
    const T tau = conj_if(true, reflector.tau);
    if (k + 1 < a.cols) reflect(workers, a, k, false, tau, a.columns(k + 1, a.cols - k - 1));
    if (b.cols > 0) reflect(workers, a, k, false, tau, b);
  }
}

/// geqrf, and gels if b has columns.
struct FactorQr {
  static constexpr bool lower_triangle = false;
  static constexpr Method method = Method::reflection;

  template <Blocking Cut, class Workers, class T, class I, class Taus>
  KOKKOS_FORCEINLINE_FUNCTION static Info<T> run(const Workers& workers, const MatrixRef<T, I>& a,
                                                 const MatrixRef<T, I>& b, const Taus& taus) {
    const I steps = lesser(a.rows, a.cols);
    if constexpr (Cut.own_rows == 0) {
      factor_qr_in_memory(workers, a, b, taus);
    } else {
      TESSERA_NO_UNROLL
      for (I first = 0; first < steps; first += Cut.width)
        QrPanel<Cut, T, I>::run(workers, a, b, taus, first, lesser(steps - first, Cut.width));
    }
    Info<T> info;
    if (taus.cols > 0 || steps == 0) return info;
    const auto first = static_cast<I>(
        workers.first_largest(steps, [&](I k) { return pivot_size(a(k, k)) > 0 ? 0.0F : 1.0F; }));
    info.note_singular(first, a(first, first));
    solve_triangle<Cut>(workers, {.upper = true}, a.top_rows(steps), b.top_rows(steps));
    return info;
  }
};

/// unmqr from the left.
struct ApplyQ {
  static constexpr bool lower_triangle = true;
  static constexpr Method method = Method::substitution;

  bool adjoint;
  bool conjugate;  ///< Q's conjugate takes its place.

  template <Blocking Cut, class Workers, class A, class T, class I, class Taus>
  KOKKOS_FORCEINLINE_FUNCTION Info<T> run(const Workers& workers, const A& a,
                                          const MatrixRef<T, I>& b, const Taus& taus) const {
    const I steps = lesser(a.rows, a.cols);
    for (I step = 0; step < steps; ++step) {
      const I k = adjoint ? step : steps - 1 - step;
      reflect(workers, a, k, conjugate, conj_if(adjoint != conjugate, taus(k, 0)), b);
    }
    return {};
  }
};

/// From the right, B op(Q) is the transpose of op(Q)' B'.
KOKKOS_FORCEINLINE_FUNCTION ApplyQ application_of(Side side, Op op) {
  const bool transposed = transposes(op) != (side == Side::right);
  return {transposed, transposed != conjugates(op)};
}

template <class Where, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_geqrf(const Where& where, const MatrixRef<T>& a,
                                             const MatrixRef<T>& taus) {
  if (taus.rows < lesser(a.rows, a.cols)) return -2;
  return where.run(FactorQr{}, a, a.columns(0, 0), taus);
}

template <class Where, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_unmqr(const Where& where, Side side, Op op,
                                             const MatrixRef<const T>& a,
                                             const MatrixRef<const T>& taus, MatrixRef<T> b) {
  if (side == Side::right) b = b.transposed();
  if (taus.rows < lesser(a.rows, a.cols)) return -2;
  if (b.rows != a.rows) return -3;
  return where.run(application_of(side, op), a, b, taus);
}

template <class Where, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_gels(const Where& where, const MatrixRef<T>& a,
                                            const MatrixRef<T>& b) {
  if (a.rows < a.cols || !fits<int>(a.cols)) return -1;
  if (b.rows != a.rows) return -2;
  return where.run(FactorQr{}, a, b, MatrixRef<T>{});
}

}  // namespace tessera::detail::kernel
