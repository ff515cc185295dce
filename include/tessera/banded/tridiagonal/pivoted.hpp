#pragma once

#include "tessera/banded/lu/window.hpp"
#include "tessera/dense/lu/swaps.hpp"

/// Any nonsingular tridiagonal system, by partial pivoting, with no workspace and no change to the
/// matrix. The way back needs the rows of U in reverse, so it finds them again from checkpoints.
namespace tessera::detail::kernel {

/// Three single columns. lower(i) is entry (i + 1, i), and upper(i) entry (i, i + 1).
template <class T>
struct Diagonals {
  MatrixRef<const T> lower;
  MatrixRef<const T> main;
  MatrixRef<const T> upper;
};

/// In the order 0, n - 1, 1, n - 2 and so on, a periodic band is a plain one of twice the width,
/// whose growth partial pivoting bounds.
template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION Integer unfolded(Integer place, Integer n) {
  return (place & 1) == 0 ? place >> 1 : n - 1 - (place >> 1);
}

KOKKOS_FORCEINLINE_FUNCTION Index folded(Index i, Index n) {
  return 2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1;
}

template <class T, bool Periodic>
class PivotedSystem {
  static constexpr int width = Periodic ? 2 : 1;
  using Window = LuWindow<T, width>;
  static constexpr int reach = Window::reach;
#if defined(TESSERA_DEVICE_PASS)
  static constexpr int chunk = 40 / reach;  // A GPU reserves the largest stack for all its threads.
#else
  static constexpr int chunk = 640 / reach;
#endif
  static constexpr int checkpoints = 8;

 public:
  /// Returns 0, or the 1-based first step whose pivot is zero or NaN. x is one column, or none.
  KOKKOS_FUNCTION static int solve(const Diagonals<T>& a, const MatrixRef<T>& x) {
    PivotedSystem system(a, x);
    const int info = system.descend();
    if (info == 0 && x.cols > 0) system.ascend();
    return info;
  }

 private:
  KOKKOS_FUNCTION PivotedSystem(const Diagonals<T>& a, const MatrixRef<T>& x)
      : a_(a), x_(x), n_(a.main.rows) {}

  KOKKOS_FORCEINLINE_FUNCTION T& x(Index place) const {
    return x_(Periodic ? unfolded(place, n_) : place, 0);
  }

  /// Step j, which may be an early one. It keeps its row of U until a chunk later.
  KOKKOS_FORCEINLINE_FUNCTION auto advance(Window& window, Index j) {
    T row[reach] = {};
    if (const Index place = j + width; place < n_) {
      const Index i = Periodic ? unfolded(place, n_) : place;
      const Index before = i > 0 ? i - 1 : n_ - 1;
      row[width] = a_.main(i, 0);
      if constexpr (Periodic) {
        const auto add = [&](Index column, T value) {
          unrolled<reach>([&](auto c) { row[c] += j + c == folded(column, n_) ? value : T{}; });
        };
        add(before, a_.lower(before, 0));
        add(i + 1 < n_ ? i + 1 : 0, a_.upper(i, 0));
      } else {
        if (i > 0) row[0] = a_.lower(before, 0);
        if (i + 1 < n_) row[2] = a_.upper(i, 0);
      }
    }
    const auto step = window.advance(row);
    unrolled<reach>(
        [&](auto c) { upper_[static_cast<std::uint32_t>(j) % chunk][c] = step.upper[c]; });
    return step;
  }

  KOKKOS_FORCEINLINE_FUNCTION int descend() {
    Window window = Window::start();
    T pending[width + 1] = {};
    for (Index j = -width; j < n_; ++j) {
      if (j == 0) saved_[0] = window;
      const auto step = advance(window, j);
      if (j >= 0 && !(pivot_size(step.upper[0]) > 0)) return static_cast<int>(j + 1);
      if (x_.cols == 0) continue;
      const T known =
          eliminate_ahead<width>(pending, j + width < n_ ? x(j + width) : T{}, step.swap,
                                 [&](int d) { return step.multipliers[d - 1]; });
      if (j >= 0) x(j) = known;
    }
    return 0;
  }

  /// Of `chunks` to reverse with some checkpoints `free`, those to pass before taking the next.
  /// Griewank's binomial rule makes the repeats grow as the logarithm of the order.
  KOKKOS_FUNCTION static Index chunks_to_pass(Index chunks, int free) {
    Index with_all = 1;  // The chunks that t repeats can reverse: (free + t) choose t.
    Index with_one_less = 1;
    for (Index t = 1; with_all < chunks; ++t) {
      with_all = with_all * (free + t) / t;
      with_one_less = with_one_less * (free - 1 + t) / t;
    }
    return greater(chunks - with_one_less, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void ascend() {
    T known[reach - 1] = {};
    Index starts[checkpoints] = {};  // In chunks.
    int top = 0;
    for (Index current = (n_ - 1) / chunk;; --current) {
      for (Index j = lesser((current + 1) * chunk, n_) - 1; j >= current * chunk; --j) {
        const T* const row = upper_[j - current * chunk];
        const Divider<T> divider(row[0]);
        x(j) = substitute_behind(known, x(j), [&](int d) { return row[d]; }, divider);
      }
      if (current == 0) return;
      if (starts[top] == current) --top;
      Window window = saved_[top];
      for (Index at = starts[top];;) {
        const Index next =
            top + 1 < checkpoints ? at + chunks_to_pass(current - at, checkpoints - top) : current;
        for (Index j = at * chunk; j < next * chunk; ++j) advance(window, j);
        if (next == current) break;
        at = next;
        starts[++top] = at;
        saved_[top] = window;
      }
    }
  }

  Diagonals<T> a_;
  MatrixRef<T> x_;
  Index n_;
  Window saved_[checkpoints];
  T upper_[chunk][reach];
};

/// One column of b, or none. A singular matrix fills it with NaN.
template <class T>
[[gnu::noinline]] KOKKOS_FUNCTION int solve_pivoted(const Diagonals<T> a, const MatrixRef<T> b,
                                                    bool periodic) {
  if (a.main.rows == 0) return 0;
  const int info =
      periodic ? PivotedSystem<T, true>::solve(a, b) : PivotedSystem<T, false>::solve(a, b);
  if (info != 0) fill_with_nan(b);
  return info;
}

template <class Workers, class T>
KOKKOS_INLINE_FUNCTION int single_gtsv(const Workers& workers, const Diagonals<T>& a,
                                       const MatrixRef<T>& b, bool periodic) {
  const Index beside = periodic ? a.main.rows : a.main.rows - 1;
  if (a.lower.rows < beside) return -1;
  if (!fits<int>(a.main.rows)) return -2;
  if (a.upper.rows < beside) return -3;
  if (b.rows != a.main.rows) return -4;
  return for_each_side(workers, b,
                       [&](const MatrixRef<T>& side) { return solve_pivoted(a, side, periodic); });
}

}  // namespace tessera::detail::kernel
