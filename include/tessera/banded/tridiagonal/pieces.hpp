#pragma once

#include "tessera/banded/tridiagonal/problem.hpp"
#include "tessera/banded/tridiagonal/spans.hpp"

/// A few rows of a line in one thread's registers. A piece loads, sums itself up in a span, and
/// once that has its ends, finishes. `access` moves the piece's entries of an operand, which it
/// knows by its place in `with_operands`.
namespace tessera::detail::kernel {

template <class T>
inline constexpr int piece_rows = sizeof(T) < 16 ? 8 : 4;

template <class Element>
KOKKOS_FORCEINLINE_FUNCTION auto modulus_of(const Element& x) {
  if constexpr (!is_complex<lane_t<Element>>) {
    return pivot_size(x);
  } else if constexpr (Scalar<Element>) {
    return Kokkos::sqrt(real_part(conj_if(true, x) * x));
  } else {
    auto squares = real_part(conj_if(true, x) * x);
    arch::take_square_roots<real_t<lane_t<Element>>>(squares.reals);
    return squares;
  }
}

/// Flags that are set once a value has been above its limit, in each lane.
template <class Reals>
class ExcessFlags {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void note(int flags, const Reals& value, const Reals& limit) {
    if constexpr (Scalar<Reals>) {
      if (value > limit) seen_ |= flags;
    } else {
      arch::set_bits_where_greater(value.reals, limit.reals, seen_.reals, flags);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION int seen([[maybe_unused]] int lane) const {
    if constexpr (Scalar<Reals>) {
      return seen_;
    } else {
      using Bits = std::conditional_t<is_double<lane_t<Reals>>, std::int64_t, int>;
      return static_cast<int>(Kokkos::bit_cast<Bits>(seen_[lane]));
    }
  }

 private:
  std::conditional_t<Scalar<Reals>, int, Reals> seen_{};
};

/// Elimination down a line without pivoting, of scalars or Packs, with a watch on whether it is
/// safe.
template <class Element>
class Descent {
  using T = lane_t<Element>;
  using Reals = decltype(modulus_of(std::declval<Element>()));

 public:
  Relation<Element> head{Element(0), Element(-1), Element(0)};
  Relation<Element> tail{Element(-1), Element(0), Element(0)};

  /// With the entries that join the first row to the one before.
  KOKKOS_FORCEINLINE_FUNCTION Descent(const Element& lower, const Element& upper)
      : lower_(lower), lower_size_(modulus_of(lower)), upper_size_(modulus_of(upper)) {}

  /// Makes `tail` the next row's. `lower` and `upper` join that row to the one after.
  template <bool WithEnds>
  KOKKOS_FORCEINLINE_FUNCTION void append(bool is_first, const Element& lower, const Element& main,
                                          const Element& upper, const Element& side) {
    const Element inverse = reciprocal_of(less_product(main, lower_, tail.right));
    if constexpr (WithEnds) {
      if (!is_first) head = head.through(tail);
      tail.left = -lower_ * tail.left * inverse;
    }
    tail.right = upper * inverse;
    tail.value = less_product(side, lower_, tail.value) * inverse;

    const Reals size = modulus_of(main);
    const Reals lower_size = modulus_of(lower);
    const Reals upper_size = modulus_of(upper);
    const Reals least = size * Reals(1 - rounding_slack<T>);
    const Reals most = size * Reals(1 + rounding_slack<T>);
    const auto note_dominance = [&](int shift, const Reals& earlier, const Reals& later) {
      seen_.note(lacking << shift, earlier + later, most);
      seen_.note(free_top << shift, later, least);
      seen_.note(free_bottom << shift, earlier, least);
    };
    if (Scalar<Element> || may_be_weak(most, lower_size, upper_size)) {
      note_dominance(0, lower_size_, upper_size);
      note_dominance(column_shift, upper_size_, lower_size);
    }
    // Without a wrap, a line that has nothing strict has two free ends, which tell as much.
    if constexpr (WithEnds) {
      seen_.note(strict, least, lower_size_ + upper_size);
      seen_.note(strict << column_shift, least, upper_size_ + lower_size);
    }
    seen_.note(needs_pivoting, size * pivot_size(inverse), Reals(most_cancellation<T>));
    seen_.note(needs_pivoting, size + pivot_size(inverse), Reals(range));
    lower_ = lower;
    lower_size_ = lower_size;
    upper_size_ = upper_size;
  }

  KOKKOS_FORCEINLINE_FUNCTION int dominance(int lane = 0) const {
    if (is_nan(lane_value(tail.right, lane))) return needs_pivoting;
    return seen_.seen(lane * lane_count<Reals> / lane_count<Element>);
  }

 private:
  static constexpr auto range = static_cast<real_t<T>>(is_double<T> ? 0x1p500 : 0x1p60);

  /// Whether a row or its column lacks dominance or is a free end, in any lane. Few do.
  KOKKOS_FORCEINLINE_FUNCTION bool may_be_weak(const Reals& most, const Reals& lower,
                                               const Reals& upper) const {
    const Reals sums = greater(lower_size_ + upper, upper_size_ + lower);
    const Reals alone = greater(greater(lower_size_, upper_size_), greater(lower, upper));
    return any_greater(greater(sums, alone * Reals(1 + 3 * rounding_slack<T>)), most);
  }

  Element lower_;
  Reals lower_size_;
  Reals upper_size_;
  ExcessFlags<Reals> seen_;
};

template <class Problem>
class Piece;

template <class T>
class Piece<GtsvProblem<T>> {
  static constexpr int rows = piece_rows<T>;

 public:
  using Span = TridiagonalSpan<T>;
  T x[rows];

  static auto with_operands(const GtsvProblem<T>& problem, const auto& visit) {
    return visit(problem.b, problem.lower, problem.main, problem.upper);
  }

  template <class Access>
  KOKKOS_FORCEINLINE_FUNCTION Span load(const GtsvProblem<T>& problem, const Access& access) {
    const Index n = problem.b.rows;
    T main[rows];
    access.load(1, problem.lower, problem.beside(), left_, 0);
    access.load(2, problem.main, n, main, 1);
    access.load(3, problem.upper, problem.beside(), right_, 0);
    access.load(0, problem.b, n, x, 0);
    const Index before = (access.first_row() > 0 ? access.first_row() : n) - 1;
    Descent<T> descent(access.entry(problem.lower, problem.beside(), before),
                       access.entry(problem.upper, problem.beside(), before));
    access.settle(1, left_);
    access.settle(2, main);
    access.settle(3, right_);
    access.settle(0, x);

    present_ = count_before(n, access.first_row(), rows);
    unrolled<rows>([&](auto c) {
      if (c >= present_) return;
      descent.template append<true>(c == 0, left_[c], main[c], right_[c], x[c]);
      left_[c] = descent.tail.left;
      right_[c] = descent.tail.right;
      x[c] = descent.tail.value;
    });
    return {descent.head, descent.tail, {}, descent.dominance()};
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const T (&ends)[2]) {
    T next = ends[1];
    unrolled<rows>([&](auto from_last) {
      constexpr int c = rows - 1 - decltype(from_last){};
      if (c + 1 < present_) next = Relation<T>{left_[c], right_[c], x[c]}(ends[0], next);
      x[c] = next;
    });
  }

 private:
  T left_[rows];
  T right_[rows];
  int present_;
};

template <class T>
class Piece<PttrsProblem<T>> {
  static constexpr int rows = piece_rows<T>;

 public:
  using Span = SubstitutionSpan<T>;
  T x[rows];

  static auto with_operands(const PttrsProblem<T>& problem, const auto& visit) {
    return visit(problem.b, problem.d, problem.e);
  }

  template <class Access>
  KOKKOS_FORCEINLINE_FUNCTION Span load(const PttrsProblem<T>& problem, const Access& access) {
    const Index n = problem.b.rows;
    access.load(1, problem.d, n, inverses_, 1);
    access.load(2, problem.e, n - 1, below_, 0);
    access.load(0, problem.b, n, x, 0);
    access.settle(1, inverses_);
    access.settle(2, below_);
    access.settle(0, x);

    Span span{{T{-1}, T{}, T{}}, {T{}, T{-1}, T{}}, {}, false};
    unrolled<rows>([&](auto c) {
      const real_t<T> pivot = inverses_[c];
      inverses_[c] = arch::plain_reciprocal(pivot);
      below_[c] = conj_if(problem.uplo == Uplo::upper, below_[c]);
      constexpr auto limit = static_cast<real_t<T>>(is_double<T> ? 0x1p1000 : 0x1p120);
      span.grows |= !(modulus_of(below_[c]) <= 1 + rounding_slack<T> &&
                      is_below(pivot_size(pivot) + pivot_size(inverses_[c]), limit));
      const T left = -span.down.left;
      const T value = x[c] - span.down.value;
      span.up =
          span.up.through({left * inverses_[c], conj_if(true, below_[c]), value * inverses_[c]});
      span.down = {below_[c] * left, T{}, below_[c] * value};
    });
    return span;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const T (&ends)[2]) {
    x[0] -= ends[0];
    unrolled<rows - 1, 1>([&](auto c) { x[c] = less_product(x[c], below_[c - 1], x[c - 1]); });
    T next = ends[1];
    unrolled<rows>([&](auto from_last) {
      constexpr int c = rows - 1 - decltype(from_last){};
      x[c] = next = less_product(x[c] * inverses_[c], conj_if(true, below_[c]), next);
    });
  }

 private:
  real_t<T> inverses_[rows];
  T below_[rows];
};

}  // namespace tessera::detail::kernel
