#pragma once

#include "tessera/arch/element.hpp"

/// A line in pieces. A span of rows depends on the rest through two values alone, its `ends`, so it
/// can be summed up in a few numbers, and two neighbours joined. Joining in a tree and splitting
/// again gives every piece its ends.
namespace tessera::detail::kernel {

/// x = value - left * (the left end) - right * (an unknown further on).
template <class Element>
struct Relation {
  Element left;
  Element right;
  Element value;

  KOKKOS_FORCEINLINE_FUNCTION Element operator()(const Element& at_left,
                                                 const Element& at_right) const {
    return less_product(less_product(value, left, at_left), right, at_right);
  }
  /// With `next` in the place of the unknown further on.
  KOKKOS_FORCEINLINE_FUNCTION Relation through(const Relation& next) const {
    return {less_product(left, right, next.left), -right * next.right,
            less_product(value, right, next.value)};
  }
};

/// What some rows of a line show of its diagonal dominance, by rows or by columns.
enum Dominance {
  lacking = 1,      ///< Some diagonal entry is smaller than its two neighbours.
  strict = 2,       ///< Some is larger.
  free_top = 4,     ///< Some is matched by its later neighbour alone, as at a Neumann end.
  free_bottom = 8,  ///< The same with the earlier one.
};
inline constexpr int column_shift = 4;  ///< From the rows' bits to the columns'.
inline constexpr int needs_pivoting = lacking | lacking << column_shift;

/// Whether elimination in order is safe. By Taussky's theorem a dominant matrix is singular only if
/// nothing is strict, on the whole line or between two free ends.
KOKKOS_FORCEINLINE_FUNCTION bool is_dominant_and_regular(int seen) {
  const auto holds = [](int bits) {
    return (bits & (lacking | strict)) == strict && (~bits & (free_top | free_bottom)) != 0;
  };
  return holds(seen) || holds(seen >> column_shift);
}

/// A pivot this many times smaller than its terms may be a rounded zero.
template <class T>
inline constexpr auto most_cancellation = static_cast<real_t<T>>(is_double<T> ? 0x1p30 : 0x1p14);

/// Rows of a tridiagonal system. The ends are the unknown before them, and their own last.
template <class T>
struct TridiagonalSpan {
  Relation<T> head;  ///< Of the first unknown, with the last.
  Relation<T> tail;  ///< Of the last unknown, with the one after it.
  T ends[2];
  int dominance;

  /// Takes in the next span, which keeps in its head what `split` needs.
  KOKKOS_FORCEINLINE_FUNCTION void join(TridiagonalSpan& next) {
    dominance |= next.dominance;
    const T at_cut = inverse_pivot(T{1} - tail.right * next.head.left);
    const Relation<T> cut{tail.left * at_cut, -tail.right * next.head.right * at_cut,
                          less_product(tail.value, tail.right, next.head.value) * at_cut};
    const Relation<T> last = next.tail;
    const T at_last = inverse_pivot(T{1} - last.left * cut.right, pivot_size(at_cut));
    head = head.through(cut);
    tail = {-last.left * cut.left * at_last, last.right * at_last,
            less_product(last.value, last.left, cut.value) * at_last};
    next.head = cut;
  }

  /// For the whole line. Unless it is periodic, nothing couples it to the ends.
  KOKKOS_FORCEINLINE_FUNCTION void close() {
    const T pivot = T{1} + tail.left - tail.right * (head.left + head.right);
    ends[0] = ends[1] = less_product(tail.value, tail.right, head.value) * inverse_pivot(pivot);
  }

  KOKKOS_FORCEINLINE_FUNCTION void split(TridiagonalSpan& next) {
    next.dominance = dominance;
    next.ends[1] = ends[1];
    next.ends[0] = ends[1] = next.head(ends[0], ends[1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_safe() const { return is_dominant_and_regular(dominance); }

 private:
  /// An earlier pivot may have `magnified` the rounding errors in its terms.
  KOKKOS_FORCEINLINE_FUNCTION T inverse_pivot(T pivot, real_t<T> magnified = 1) {
    const T inverse = reciprocal_of(pivot);
    if (!is_below(pivot_size(inverse) * greater(magnified, real_t<T>{1}), most_cancellation<T>))
      dominance = needs_pivoting;
    return inverse;
  }
};

/// Rows of a solve with L D L'. The ends are what the way down and the way up bring to them.
template <class T>
struct SubstitutionSpan {
  Relation<T> down;  ///< What it passes on, which has no `right`.
  Relation<T> up;    ///< Its first unknown.
  T ends[2];
  bool grows;  ///< A multiplier exceeds 1, so that its sums may cancel.

  KOKKOS_FORCEINLINE_FUNCTION void join(SubstitutionSpan& next) {
    grows |= next.grows;
    const auto after_this = [&](const Relation<T>& of_next) {
      return Relation<T>{-of_next.left * down.left, of_next.right,
                         less_product(of_next.value, of_next.left, down.value)};
    };
    const Relation<T> passed = after_this(next.down);
    next.up = after_this(next.up);
    next.down = down;
    up = up.through(next.up);
    down = passed;
  }

  KOKKOS_FORCEINLINE_FUNCTION void close() { ends[0] = ends[1] = T{}; }

  KOKKOS_FORCEINLINE_FUNCTION void split(SubstitutionSpan& next) {
    next.grows = grows;
    next.ends[0] = next.down(ends[0], T{});
    next.ends[1] = ends[1];
    ends[1] = next.up(ends[0], ends[1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_safe() const { return !grows; }
};

/// The pieces of 2^line_bits lines, of which the line is the faster index.
template <class Span>
struct SpanTree {
  Span* spans;
  int pieces;
  int line_bits = 0;

  /// Leaves each whole line in its first span.
  template <class Workers>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Workers& workers) const {
    for (int level = 0; 1 << level < pieces; ++level)
      for_each_pair(workers, level, [](Span& one, Span& next) { one.join(next); });
  }

  template <class Workers>
  KOKKOS_FORCEINLINE_FUNCTION void split(const Workers& workers) const {
    int level = 0;
    while (1 << level < pieces) ++level;
    while (level-- > 0)
      for_each_pair(workers, level, [](Span& one, Span& next) { one.split(next); });
  }

 private:
  template <class Workers, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pair(const Workers& workers, int level,
                                                 const Visit& visit) const {
    const int apart = 1 << level;
    const int pairs = (pieces + apart - 1) >> (level + 1);
    workers.for_each(pairs << line_bits, [&](Index item) {
      const int pair = static_cast<int>(item) >> line_bits;
      Span* const one = spans + static_cast<int>(item) + ((2 * apart - 1) * pair << line_bits);
      visit(*one, one[apart << line_bits]);
    });
    workers.barrier();
  }
};

}  // namespace tessera::detail::kernel
