#pragma once

#include "tessera/banded/lu/single.hpp"
#include "tessera/banded/lu/window.hpp"

/// Band LU (single.hpp) of one matrix in place. One thread passes over a narrow band once, with a
/// sliding window of registers (window.hpp).
namespace tessera::detail::kernel {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_narrow(const LuMatrix<T>& a, int widest = widest_window) {
  return a.rows == a.cols && a.rows > 0 && min(a.lower, a.upper) > 0 &&
         max(a.lower, a.upper) <= widest;
}

/// Factors a matrix of scalars or Packs, and calls note(j, pivot, swap) at each step.
template <int Width, class T, class Note>
KOKKOS_FORCEINLINE_FUNCTION void eliminate_in_window(const LuMatrix<T> a, const Note& note) {
  using Window = LuWindow<T, Width>;
  const Index n = a.rows;
  T entering[Window::reach];
  const auto load = [&](Index i) TESSERA_INLINED {
    unrolled<Window::reach>([&](auto c) TESSERA_INLINED {
      const Index j = i + (c - Width);
      const bool stored = Width - c <= a.lower && c - Width <= a.upper;
      entering[c] = stored && j >= 0 && max(i, j) < n ? a(i, j) : T{};
    });
  };
  Window window = Window::start();
  load(0);
  for (Index j = -Width; j < n; ++j) {
    const auto step = window.advance(entering);
    load(j + Width + 1);  // Before the stores, which a compiler would not let it pass.
    if (j < 0) continue;
    note(j, step.upper[0], step.swap);
    unrolled<Window::reach>([&](auto c) TESSERA_INLINED {
      if (c <= a.lower + a.upper && j + c < n) a(j, j + c) = step.upper[c];
    });
    unrolled<Width>([&](auto r) TESSERA_INLINED {
      if (r < a.below(j)) a(j + 1 + r, j) = step.multipliers[r];
    });
  }
}

/// As factor_band_lu.
template <int Width, class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int factor_in_window(const LuMatrix<T> a,
                                                 const MatrixRef<Pivot> pivots) {
  int info = 0;
  eliminate_in_window<Width>(a, [&](Index j, T pivot, int swap) TESSERA_INLINED {
    if (info == 0 && !is_positive(pivot_size(pivot))) info = static_cast<int>(j + 1);
    pivots(j, 0) = static_cast<Pivot>(j + swap);
  });
  return info;
}

template <int Width, class Factors, class T>
KOKKOS_FORCEINLINE_FUNCTION void solve_in_window(const Factors& factors, const MatrixRef<T> b) {
  for (Index k = 0; k < b.cols; ++k) {
    substitute_in_window<Width, 2 * Width>(
        factors, b.rows, [&](Index i) -> T& { return b(i, k); }, [] {});
  }
}

/// LAPACK's factors, as substitute_in_window takes them.
template <class Entry, class Pivot>
struct StoredFactors {
  using T = std::remove_const_t<Entry>;

  LuMatrix<Entry> a;
  MatrixRef<Pivot> pivots;

  KOKKOS_FORCEINLINE_FUNCTION int swap(Index j) const {
    return static_cast<int>(static_cast<Index>(pivots(j, 0)) - j);
  }
  KOKKOS_FORCEINLINE_FUNCTION T multiplier(Index j, int d) const {
    return d <= a.below(j) ? a(j + d, j) : T{};
  }
  KOKKOS_FORCEINLINE_FUNCTION T upper(Index j, int d) const {
    return d <= a.lower + a.upper && j + d < a.cols ? a(j, j + d) : T{};
  }
  KOKKOS_FORCEINLINE_FUNCTION static T scaled(Index /*j*/, T value) { return value; }
  KOKKOS_FORCEINLINE_FUNCTION T divided(Index j, T sum) const { return Divider<T>(a(j, j))(sum); }

  /// As gbtrf's are.
  KOKKOS_FORCEINLINE_FUNCTION bool swaps_stay_in_band() const {
    bool all = true;
    for (Index j = 0; j < a.rows; ++j) {
      all &= static_cast<std::uint64_t>(pivots(j, 0)) - j <= static_cast<std::uint64_t>(a.below(j));
    }
    return all;
  }
};

/// Wider windows would cost a user's kernel too many registers, and too long to compile.
inline constexpr int widest_in_kernel = 2;

template <class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int factor_band_lu_alone(const LuMatrix<T>& a,
                                                     const MatrixRef<Pivot>& pivots) {
  if (!is_narrow(a, widest_in_kernel) || band_lu_status(a, pivots) != 0)
    return factor_band_lu(OneThread{}, a, pivots);
  return max(a.lower, a.upper) == 1 ? factor_in_window<1>(a, pivots)
                                    : factor_in_window<widest_in_kernel>(a, pivots);
}

template <class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int solve_band_lu_alone(Op op, const LuMatrix<const T>& a,
                                                    const MatrixRef<const Pivot>& pivots,
                                                    const MatrixRef<T>& b) {
  const StoredFactors<const T, const Pivot> factors{a, pivots};
  if (op != Op::none || !is_narrow(a, widest_in_kernel) || band_lu_status(a, pivots) != 0 ||
      b.rows != a.rows || !factors.swaps_stay_in_band())
    return solve_band_lu(op, a, pivots, b);
  max(a.lower, a.upper) == 1 ? solve_in_window<1>(factors, b)
                             : solve_in_window<widest_in_kernel>(factors, b);
  return 0;
}

template <AnyWorkers Workers, class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int single_gbtrf(const Workers& workers, const MatrixRef<T>& ab,
                                             const MatrixRef<Pivot>& pivots, Index kl, Index ku,
                                             Index rows) {
  if (!holds_band(ab, kl, ku)) return -1;
  if constexpr (std::same_as<Workers, OneThread>) {
    return factor_band_lu_alone(band_lu(ab, kl, ku, rows), pivots);
  } else {
    const int info = factor_band_lu(workers, band_lu(ab, kl, ku, rows), pivots);
    workers.barrier();
    return info;
  }
}

template <AnyWorkers Workers, class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int single_gbsv(const Workers& workers, const MatrixRef<T>& ab,
                                            const MatrixRef<Pivot>& pivots, const MatrixRef<T>& b,
                                            Index kl, Index ku) {
  if (!holds_band(ab, kl, ku)) return -1;
  if (b.cols > 0 && b.rows != ab.cols) return -3;
  const LuMatrix<T> a = band_lu(ab, kl, ku);
  if constexpr (std::same_as<Workers, OneThread>) {
    const int info = factor_band_lu_alone(a, pivots);
    if (info != 0 || b.cols == 0) return info;
    return solve_band_lu_alone<T, Pivot>(Op::none, {a.as_const(), kl, ku}, pivots.as_const(), b);
  } else {
    return factor_and_solve_band(workers, a, pivots, b);
  }
}

template <AnyWorkers Workers, class T, class Pivot>
KOKKOS_FORCEINLINE_FUNCTION int single_gbtrs(const Workers& workers, Op op,
                                             const MatrixRef<const T>& ab,
                                             const MatrixRef<const Pivot>& pivots,
                                             const MatrixRef<T>& b, Index kl, Index ku) {
  if (!holds_band(ab, kl, ku)) return -1;
  if constexpr (std::same_as<Workers, OneThread>) {
    return solve_band_lu_alone(op, band_lu(ab, kl, ku), pivots, b);
  } else {
    return for_each_rhs(workers, b, [&](const MatrixRef<T>& rhs) {
      return solve_band_lu(op, band_lu(ab, kl, ku), pivots, rhs);
    });
  }
}

}  // namespace tessera::detail::kernel
