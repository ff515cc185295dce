#pragma once

#include "tessera/arch/pack.hpp"

/// Moves between the lanes of Packs. Compilers turn each list of lanes into one shuffle.
namespace tessera::detail {

/// Lane k of the result is lane pick(k) of a and b laid end to end.
template <class Result, auto Pick, class P>
KOKKOS_FORCEINLINE_FUNCTION Result pick_lanes(const P& a, const P& b) {
  constexpr int parts = is_complex<lane_t<P>> ? 2 : 1;
  constexpr int width = P::size * parts;
  Result result;
  result.reals = [&]<int... Place>(std::integer_sequence<int, Place...>)
                     __attribute__((always_inline)) {
                       return decltype(result.reals){
                           (Pick(Place / parts) < P::size ? a : b)
                               .reals[(Pick(Place / parts) * parts + Place % parts) % width]...};
                     }(std::make_integer_sequence<int, Result::size * parts>{});
  return result;
}

template <int First>
KOKKOS_FUNCTION constexpr int lane_from(int lane) {
  return First + lane;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T sum_of_lanes(const Pack<T, N>& pack) {
  if constexpr (N == 1) {
    return pack[0];
  } else if constexpr (N == 2) {
    return pack[0] + pack[1];
  } else {
    using Half = Pack<T, N / 2>;
    return sum_of_lanes(pick_lanes<Half, lane_from<0>>(pack, pack) +
                        pick_lanes<Half, lane_from<N / 2>>(pack, pack));
  }
}

/// Swaps the blocks of `Span` lanes that lie off the diagonal of two rows.
template <int N, int Span, int Row>
KOKKOS_FUNCTION constexpr int swapped_lane(int lane) {
  return ((lane & Span) != 0 ? N + lane - Span : lane) + Row * Span;
}

template <int Span = 1, class T, int N>
[[gnu::always_inline]] inline void transpose(Pack<T, N> (&rows)[N]) {
  if constexpr (Span < N) {
    TESSERA_UNROLL
    for (int row = 0; row < N; ++row) {
      if ((row & Span) != 0) continue;
      const Pack<T, N> upper = rows[row];
      const Pack<T, N> lower = rows[row + Span];
      rows[row] = pick_lanes<Pack<T, N>, swapped_lane<N, Span, 0>>(upper, lower);
      rows[row + Span] = pick_lanes<Pack<T, N>, swapped_lane<N, Span, 1>>(upper, lower);
    }
    transpose<2 * Span>(rows);
  }
}

}  // namespace tessera::detail
