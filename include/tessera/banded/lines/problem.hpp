#pragma once

#include "tessera/banded/tridiagonal/pivoted.hpp"
#include "tessera/core/lines.hpp"
#include "tessera/core/options.hpp"

namespace tessera::detail {

/// The LU factors of one band, as substitute_in_window takes them. Each step has its pivot's
/// reciprocal, its multipliers, and the rest of its row of U divided by the pivot.
template <class T>
struct LineFactors {
  const T* steps;
  const int* swaps;
  Index n;
  int width;  ///< Of L and of U. It is a power of two if a window can hold it.
  bool periodic;
  bool swaps_rows;

  /// The same, where the compiler is to know the width.
  KOKKOS_FORCEINLINE_FUNCTION LineFactors with_width(int known) const {
    return {steps, swaps, n, known, periodic, swaps_rows};
  }

  KOKKOS_FORCEINLINE_FUNCTION Index step_entries() const { return n * (2 * width + 1); }
  KOKKOS_FORCEINLINE_FUNCTION int swap(Index j) const { return swaps[j]; }
  KOKKOS_FORCEINLINE_FUNCTION T inverse(Index j) const { return steps[j * (2 * width + 1)]; }
  KOKKOS_FORCEINLINE_FUNCTION T multiplier(Index j, int d) const {
    return steps[j * (2 * width + 1) + d];
  }
  KOKKOS_FORCEINLINE_FUNCTION T upper(Index j, int d) const { return multiplier(j, width + d); }

  template <class Element>
  KOKKOS_FORCEINLINE_FUNCTION Element scaled(Index j, const Element& value) const {
    return value * Element(inverse(j));
  }
  template <class Element>
  KOKKOS_FORCEINLINE_FUNCTION static Element divided(Index /*j*/, const Element& sum) {
    return sum;
  }

  /// The line's row for step j.
  template <class Integer>
  KOKKOS_FORCEINLINE_FUNCTION Integer row(Integer j) const {
    return periodic ? kernel::unfolded(j, static_cast<Integer>(n)) : j;
  }
};

template <class T>
struct LineProblem {
  static constexpr const char* routine = "LineSolver::solve";
  using Options = tessera::Options;

  LineFactors<T> factors;
  Lines<T> field;

  void validate() const { require_apart(routine, {{"the field", field}}); }
};

}  // namespace tessera::detail
