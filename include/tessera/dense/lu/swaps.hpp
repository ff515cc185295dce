#pragma once

#include "tessera/exec/strips.hpp"
#include "tessera/exec/workers.hpp"

/// Row swaps. Step k swaps row k with row pivots(k, lane), in each lane of an element.
namespace tessera::detail::kernel {

/// Catches LAPACK's own pivots too, which count from one.
template <class Pivot, class I>
KOKKOS_INLINE_FUNCTION bool are_rows(const MatrixRef<Pivot, I>& pivots, Index count, Index rows,
                                     int lane = 0) {
  if (count > pivots.rows || count > rows) return false;
  bool all = true;
  for (I k = 0; k < count; ++k)
    all &= static_cast<std::uint64_t>(pivots(k, lane)) < static_cast<std::uint64_t>(rows);
  return all;
}

/// A queued kernel cannot throw, so bad pivots show in its output.
template <class Element, class I>
KOKKOS_INLINE_FUNCTION void fill_with_nan(const MatrixRef<Element, I>& a, int lane = 0) {
  using T = lane_t<Element>;
  for (I j = 0; j < a.cols; ++j) {
    TESSERA_NO_UNROLL
    for (I i = 0; i < a.rows; ++i)
      set_lane(a(i, j), lane, T(Kokkos::Experimental::quiet_NaN_v<real_t<T>> * 1));
  }
}

/// Swaps one lane of two rows in a few columns, of which some may be the same.
template <class Element, class I, int Count>
KOKKOS_FORCEINLINE_FUNCTION void swap_lane(const MatrixRef<Element, I>& a, I one, I other,
                                           const Few<I, Count>& columns, int lane) {
  lane_t<Element> values[Count][2];
  unrolled<Count>([&](auto j) {
    values[j][0] = lane_value(a(one, columns.of[j]), lane);
    values[j][1] = lane_value(a(other, columns.of[j]), lane);
  });
  unrolled<Count>([&](auto j) {
    set_lane(a(one, columns.of[j]), lane, values[j][1]);
    set_lane(a(other, columns.of[j]), lane, values[j][0]);
  });
}

/// Swaps two whole rows, which may be the same, by one thread.
template <class T, class I>
KOKKOS_FORCEINLINE_FUNCTION void swap_rows_in_strips(const MatrixRef<T, I>& a, I one, I other) {
  for_each_strip<min(strip_width<T>, 4)>(a.cols, [&](auto width, I first, I count) TESSERA_INLINED {
    const MatrixRef<T, I> strip = a.columns(first, count);
    const auto upper = StripRow<T, width>::load(strip, one);
    StripRow<T, width>::load(strip, other).store(strip, one);
    upper.store(strip, other);
  });
}

/// Up to this many rows, Packs swap by blending each row in turn. Moving single lanes takes fewer
/// instructions, but a load of the whole Pack must then wait for them.
inline constexpr int blended_rows = 6;

/// Step k in column j, for pivots from row `top` on.
template <class Pivots, class P>
KOKKOS_FORCEINLINE_FUNCTION void swap_by_blending(const Pivots& pivots, Index k, Index top,
                                                  const MatrixRef<P>& a, Index j) {
  using Reals = RealLanes<P>;
  Reals distance;
  TESSERA_UNROLL
  for (int lane = 0; lane < Reals::size; ++lane)
    distance[lane] = static_cast<lane_t<Reals>>(pivots(k, lane * P::size / Reals::size));
  distance -= Reals(static_cast<lane_t<Reals>>(top));
  const P own = a(k, j);
  P taken = own;
  for (Index i = top; i < a.rows; ++i, distance -= Reals(1)) {
    const Reals square = distance * distance;
    arch::replace_where_greater(Reals(1).reals, square.reals, taken.reals, a(i, j).reals);
    arch::replace_where_greater(Reals(1).reals, square.reals, a(i, j).reals, own.reals);
  }
  a(k, j) = taken;
}

/// Step k of a factorization, whose pivots lie at or below it.
template <class Pivots, class Element, class I, int Count>
KOKKOS_FORCEINLINE_FUNCTION void swap_in_columns(const Pivots& pivots, I k,
                                                 const MatrixRef<Element, I>& a,
                                                 const Few<I, Count>& columns) {
  if constexpr (!Scalar<Element>) {
    static_assert(Count == 1);
    if (a.rows - k <= blended_rows) return swap_by_blending(pivots, k, k + 1, a, columns.of[0]);
  }
  TESSERA_UNROLL
  for (int lane = 0; lane < lane_count<Element>; ++lane)
    swap_lane(a, k, static_cast<I>(pivots(k, lane)), columns, lane);
}

/// Makes a swap for each row of a. A lane with a pivot that is not a row becomes NaN.
template <int Lines, AnyWorkers Workers, class Pivot, class Element, class I>
KOKKOS_FORCEINLINE_FUNCTION void permute(const Workers& workers, Direction direction,
                                         const MatrixRef<Pivot, I> pivots,
                                         const MatrixRef<Element, I> a) {
  using Unsigned = std::make_unsigned_t<std::common_type_t<Pivot, I>>;
  const I onwards = direction == Direction::forward ? 1 : -1;
  if constexpr (!Scalar<Element>) {
    bool blends = a.rows <= blended_rows;
    for (I place = 0; blends && place < a.rows; ++place) {
      for (int lane = 0; lane < Element::size; ++lane)
        blends &= static_cast<unsigned>(pivots(place, lane)) < static_cast<unsigned>(a.rows);
    }
    if (blends) {
      for (I step = 0; step < a.rows; ++step) {
        const I k = onwards > 0 ? step : a.rows - 1 - step;
        workers.for_each(a.cols, [&](I j) { swap_by_blending(pivots, k, 0, a, j); });
      }
      return;
    }
  }
  for_each_few<Lines>(workers, a.cols, [&](auto columns) {
    for (int lane = 0; lane < lane_count<Element>; ++lane) {
      bool valid = true;
      I k = onwards > 0 ? 0 : a.rows - 1;
      TESSERA_NO_UNROLL
      for (I left = a.rows; left > 0; --left, k += onwards) {
        const auto row = static_cast<Unsigned>(+pivots(k, lane));
        const bool is_row = row < static_cast<Unsigned>(a.rows);
        swap_lane(a, k, is_row ? static_cast<I>(row) : k, columns, lane);
        valid &= is_row;
      }
      if (valid) continue;
      for (const I j : columns.of) fill_with_nan(a.columns(j, 1), lane);
    }
  });
  workers.barrier();
}

/// Returns 0, or -1 without writing if a pivot is not a row of a.
template <class Pivot, class T>
KOKKOS_INLINE_FUNCTION int swap_rows(Direction direction, const MatrixRef<const Pivot>& pivots,
                                     const MatrixRef<T>& a) {
  if (!are_rows(pivots, pivots.rows, a.rows)) return -1;
  for (Index step = 0; step < pivots.rows; ++step) {
    const Index k = direction == Direction::forward ? step : pivots.rows - 1 - step;
    for (Index j = 0; j < a.cols; ++j)
      Kokkos::kokkos_swap(a(k, j), a(static_cast<Index>(pivots(k, 0)), j));
  }
  return 0;
}

}  // namespace tessera::detail::kernel
