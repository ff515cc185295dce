#pragma once

#include "tessera/exec/strips.hpp"

/// L D L^H of a Hermitian positive definite tridiagonal matrix, as in LAPACK's pttrf and ptts2:
///
///   l_i = e_i / d_i,   d_i+1 = d_i+1 - l_i conj(e_i).
///
/// d and e are single columns.
namespace tessera::detail::kernel {

/// A pivot counts as zero unless it exceeds a running bound on its error: this part of its diagonal
/// entry, plus the last pivot's bound times the multiplier's square.
template <class T>
inline constexpr real_t<T> pivot_rounding = 2 * Kokkos::Experimental::epsilon_v<real_t<T>>;

/// That recurrence and the pivots', down one line.
template <class T>
struct LdlSweep {
  real_t<T> update = 0;
  real_t<T> rounding = 0;

  /// Turns a diagonal entry into its pivot. False if that is not positive.
  KOKKOS_FORCEINLINE_FUNCTION bool form_pivot(real_t<T>& diagonal) {
    rounding += diagonal * pivot_rounding<T>;
    diagonal -= update;
    return is_positive(diagonal - rounding);
  }
  /// Turns the entry below the pivot into its multiplier.
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(real_t<T> pivot, T& below) {
    const T entry = below;
    below = entry / pivot;
    update = real_part(below * conj_if(true, entry));
    rounding = real_part(below * rounding * conj_if(true, below));
  }
};

/// The entries of d and e in one row. The last has a zero for e.
template <class T>
struct LdlRow {
  static constexpr int ahead = 8;  ///< The rows that a GPU thread loads together.

  real_t<T> diagonal;
  T below;

  KOKKOS_FORCEINLINE_FUNCTION static LdlRow load(const MatrixRef<real_t<T>>& d,
                                                 const MatrixRef<T>& e, Index i) {
    return {d(i, 0), i + 1 < d.rows ? e(i, 0) : T{}};
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(const MatrixRef<real_t<T>>& d, const MatrixRef<T>& e,
                                         Index i) const {
    d(i, 0) = diagonal;
    if (i + 1 < d.rows) e(i, 0) = below;
  }
  /// False if the pivot is not positive.
  KOKKOS_FORCEINLINE_FUNCTION bool factor(LdlSweep<T>& sweep) {
    if (!sweep.form_pivot(diagonal)) return false;
    sweep.eliminate(diagonal, below);
    return true;
  }
};

template <class T>
KOKKOS_INLINE_FUNCTION int single_pttrf(const MatrixRef<real_t<T>>& d, const MatrixRef<T>& e) {
  if (!fits<int>(d.rows)) return -1;
  if (e.rows < d.rows - 1) return -2;
  LdlSweep<T> sweep;
  const Index done = with_loads_ahead<LdlRow<T>::ahead>(
      d.rows, [&](Index i) { return LdlRow<T>::load(d, e, i); },
      [&](Index i, LdlRow<T> row) {
        const bool is_definite = row.factor(sweep);
        row.store(d, e, i);
        return is_definite;
      });
  return done < d.rows ? static_cast<int>(done + 1) : 0;
}

/// T and Real may be Packs.
template <class Real, class T>
KOKKOS_INLINE_FUNCTION int single_pttrs(Uplo uplo, const MatrixRef<const Real> d,
                                        const MatrixRef<const T> e, const MatrixRef<T> b) {
  if (e.rows < d.rows - 1) return -2;
  if (b.rows != d.rows) return -3;
  struct Row {
    T rhs;
    T beside;
    Real pivot;
  };
  const Index last = b.rows - 1;
  for (Index k = 0; k < b.cols && last >= 0; ++k) {
    T x = b(0, k);
    with_loads_ahead<6>(
        last, [&](Index i) { return Row{b(i + 1, k), e(i, 0), d(i, 0)}; },
        [&](Index i, const Row& row) {
          b(i, k) = x / row.pivot;
          x = row.rhs - conj_if(uplo == Uplo::upper, row.beside) * x;
          return true;
        });
    b(last, k) = x = x / d(last, 0);
    with_loads_ahead<8>(
        last, [&](Index step) { return Row{b(last - 1 - step, k), e(last - 1 - step, 0), {}}; },
        [&](Index step, const Row& row) {
          b(last - 1 - step, k) = x = row.rhs - conj_if(uplo == Uplo::lower, row.beside) * x;
          return true;
        });
  }
  return 0;
}

}  // namespace tessera::detail::kernel
