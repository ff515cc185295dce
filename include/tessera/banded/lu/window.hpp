#pragma once

#include "tessera/arch/diagonal.hpp"
#include "tessera/core/refs.hpp"

/// Band LU and its solve (single.hpp) for narrow bands, in a sliding window of registers: only the
/// rows that a step touches are held.
namespace tessera::detail::kernel {

/// From a step's row down to its pivot's. A Pack has one in each lane.
template <class Element>
using SwapOf = std::conditional_t<Scalar<Element>, int, Reals<Element>>;

template <class Swap>
KOKKOS_FORCEINLINE_FUNCTION bool any_swaps(const Swap& swap) {
  if constexpr (std::integral<Swap>) {
    return swap != 0;
  } else {
    return any_greater(swap, Swap(0));
  }
}

/// Lane by lane, swap == down ? then : otherwise.
template <class Swap, class Element>
KOKKOS_FORCEINLINE_FUNCTION Element if_swaps(const Swap& swap, int down, const Element& then,
                                             const Element& otherwise) {
  if constexpr (std::integral<Swap>) {
    return swap == down ? then : otherwise;
  } else {
    return if_greater(Swap(1), pivot_size(swap - Swap(static_cast<lane_t<Swap>>(down))), then,
                      otherwise);
  }
}

/// Elimination with partial pivoting, for `Width` diagonals on each side. It starts `Width` steps
/// early, on rows of the identity, so that every step is alike.
template <class T, int Width>
struct LuWindow {
  static constexpr int reach = 2 * Width + 1;

  struct Pivot {
    SwapOf<T> swap{};
    T multipliers[Width];
    T upper[reach];  ///< From the pivot on.
  };

  T rows[Width][reach - 1];

  KOKKOS_FORCEINLINE_FUNCTION static LuWindow start() {
    LuWindow window{};
    unrolled<Width>([&](auto r) { window.rows[r][r] = T(1); });
    return window;
  }

  /// Takes the row `Width` below this step's, from the step's column on.
  KOKKOS_FORCEINLINE_FUNCTION Pivot advance(const T (&entering)[reach], bool may_swap = true) {
    const auto entry = [&](auto r, auto c) -> T {
      if constexpr (decltype(r){} == Width) {
        return entering[c];
      } else if constexpr (decltype(c){} == reach - 1) {
        return T{};
      } else {
        return rows[r][c];
      }
    };
    Pivot step;
    auto largest = pivot_size(rows[0][0]);
    unrolled<Width, 1>([&](auto r) {
      const auto size = pivot_size(entry(r, Constant<0>{}));
      if constexpr (Scalar<T>) {
        step.swap = may_swap && size > largest ? int{r} : step.swap;
      } else if (may_swap) {
        step.swap = if_greater(size, largest, SwapOf<T>(int{r}), step.swap);
      }
      largest = if_greater(size, largest, size, largest);
    });
    T below[Width][reach];
    unrolled<reach>([&](auto c) {
      const T top = step.upper[c] = entry(Constant<0>{}, c);
      unrolled<Width, 1>([&](auto r) {
        step.upper[c] = if_swaps(step.swap, r, entry(r, c), step.upper[c]);
        below[r - 1][c] = if_swaps(step.swap, r, top, entry(r, c));
      });
    });
    const Divider<T> divider(step.upper[0]);
    unrolled<Width>([&](auto r) {
      step.multipliers[r] = divider.multiplier(below[r][0]);
      unrolled<reach - 1>([&](auto c) {
        rows[r][c] = minus_product(below[r][c + 1], step.multipliers[r], step.upper[c + 1]);
      });
    });
    return step;
  }
};

/// Step j of L's substitution. pending[0] is the value of row j, and the last one is filled here.
template <int Width, class Element, class Swap, class Multiplier>
KOKKOS_FORCEINLINE_FUNCTION Element eliminate_ahead(Element (&pending)[Width + 1],
                                                    const Element& entering, Swap swap,
                                                    const Multiplier& multiplier) {
  pending[Width] = entering;
  if (any_swaps(swap)) {
    unrolled<Width, 1>([&](auto d) {
      const Element top = pending[0];
      pending[0] = if_swaps(swap, d, pending[d], top);
      pending[d] = if_swaps(swap, d, top, pending[d]);
    });
  }
  const Element known = pending[0];
  unrolled<Width, 1>(
      [&](auto d) { pending[d - 1] = minus_product(pending[d], Element(multiplier(d)), known); });
  return known;
}

/// A row of U's substitution. `known` holds the unknowns below it, the nearest first.
template <int Width, class Element, class Upper, class Finish>
KOKKOS_FORCEINLINE_FUNCTION Element substitute_behind(Element (&known)[Width], Element sum,
                                                      const Upper& upper, const Finish& finish) {
  unrolled<Width>([&](auto from_far) {
    constexpr int d = Width - decltype(from_far){};
    sum = minus_product(sum, Element(upper(d)), known[d - 1]);
    if constexpr (d > 1) known[d - 1] = known[d - 2];
  });
  return known[0] = finish(sum);
}

/// Solves with L and U in place, where x(i) is a reference to an element. The factors have swap(j),
/// and multiplier(j, d) and upper(j, d), which are zero outside them; scaled(j, value) and
/// divided(j, sum) come before and after a row of U. Rows go a few at a time, so that their loads
/// need not wait for the stores, and tick() follows each row of L and of U.
template <int Lower, int Upper, class Factors, class Integer, class Line, class Tick>
KOKKOS_FORCEINLINE_FUNCTION void substitute_in_window(const Factors& factors, Integer n,
                                                      const Line& x, const Tick& tick) {
  using Element = std::remove_cvref_t<decltype(x(n))>;
  constexpr int few = 4;
  Element pending[Lower + 1];
  const auto eliminate = [&](auto count, Integer first, const auto& entering) {
    constexpr int rows = decltype(count){};
    Element values[rows];
    unrolled<rows>([&](auto c) { values[c] = entering(first + c + Lower); });
    unrolled<rows>([&](auto c) {
      values[c] = eliminate_ahead<Lower>(pending, values[c], factors.swap(first + c),
                                         [&](int d) { return factors.multiplier(first + c, d); });
      tick();
    });
    unrolled<rows>([&](auto c) { x(first + c) = values[c]; });
  };
  Element known[Upper] = {};
  const auto substitute_back = [&](auto count, Integer first) {
    constexpr int rows = decltype(count){};
    Element values[rows];
    unrolled<rows>([&](auto c) { values[c] = x(first + c); });
    unrolled<rows>([&](auto from_last) {
      constexpr int c = rows - 1 - decltype(from_last){};
      values[c] = substitute_behind(
          known, factors.scaled(first + c, values[c]),
          [&](int d) { return factors.upper(first + c, d); },
          [&](const Element& sum) { return factors.divided(first + c, sum); });
      tick();
    });
    unrolled<rows>([&](auto c) { x(first + c) = values[c]; });
  };
  const auto or_zero = [&](Integer i) { return i < n ? x(i) : Element(0); };
  const Integer groups = max(n - Lower, 0) / few;
  unrolled<Lower>([&](auto d) { pending[d] = or_zero(d); });
  for (Integer group = 0; group < groups; ++group) eliminate(Constant<few>{}, few * group, x);
  TESSERA_NO_UNROLL
  for (Integer j = few * groups; j < n; ++j) eliminate(Constant<1>{}, j, or_zero);
  TESSERA_NO_UNROLL
  for (Integer j = n - 1; j >= few * groups; --j) substitute_back(Constant<1>{}, j);
  for (Integer group = groups - 1; group >= 0; --group)
    substitute_back(Constant<few>{}, few * group);
}

/// Maps a step to its entry of a line, whose order is 0, n - 1, 1 and so on if it is periodic. Even
/// and odd steps each walk at a steady pace.
template <class Element, class Integer>
KOKKOS_FORCEINLINE_FUNCTION auto in_order_of_steps(const MatrixRef<Element, Integer>& line,
                                                   bool periodic) {
  Element* const even_start = line.data;
  Element* const odd_start = line.data + (periodic ? line.rows - 1 : 1) * line.row_stride;
  const Integer even_pace = (periodic ? 1 : 2) * line.row_stride;
  const Integer odd_pace = periodic ? -even_pace : even_pace;
  return [=](Integer j) -> Element& {
    return *((j & 1) == 0 ? even_start + (j >> 1) * even_pace : odd_start + (j >> 1) * odd_pace);
  };
}

/// The widths that have kernels in registers.
inline constexpr int window_widths = 3;
inline constexpr int widest_window = 1 << (window_widths - 1);

/// Calls visit.operator()<Width>() with the narrowest of them that holds `width`.
template <class Visitor>
void with_window(Index width, const Visitor& visit) {
  with_constant<window_widths>(std::bit_width(static_cast<unsigned>(max(width, 1) - 1)),
                               [&]<int Choice>() { visit.template operator()<1 << Choice>(); });
}

}  // namespace tessera::detail::kernel
