#pragma once

#include "tessera/banded/lines/problem.hpp"

namespace tessera::detail::kernel {

/// A team's scratch for what its pieces do to a baton, as one line sees it. A piece's `turn` is its
/// place in the sweep.
template <class T, int Width>
struct PieceMaps {
  T* data;
  int pieces;
  int lines;
  int line;

  KOKKOS_FORCEINLINE_FUNCTION static int entries(int pieces, int lines) {
    return pieces * (Width * (Width + lines) + 1);
  }

  /// Entry d of what a piece passes on for a baton of zeros.
  KOKKOS_FORCEINLINE_FUNCTION T& passed(int turn, int d) const {
    return data[(turn * Width + d) * lines + line];
  }
  /// What that gains for each unit of entry `to` of the baton. All lines share these,
  KOKKOS_FORCEINLINE_FUNCTION T& response(int turn, int to, int d) const {
    return data[pieces * Width * lines + (turn * Width + to) * Width + d];
  }
  /// and whether any is so large that it would magnify errors.
  KOKKOS_FORCEINLINE_FUNCTION bool& is_wild(int turn) const {
    return reinterpret_cast<bool*>(&response(pieces, 0, 0))[turn];
  }
};

/// One thread's piece of a line, for factors that swap no rows. A sweep hands each piece a baton of
/// `Width` numbers, and the baton that it passes on is an affine map of that one. So all pieces
/// first find their maps at once, then each chains those before it, and sweeps with the true baton.
template <class T, int Width, class Factors>
struct LinePiece {
  Factors factors;
  MatrixRef<T, int> line;  ///< It has no rows for a thread with no work.
  PieceMaps<T, Width> maps;
  int piece;
  int length;  ///< Even, unless there is one piece.

  /// The whole team must call it.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team& team) const {
    sweep<false>(team);
    team.barrier();
    sweep<true>(team);
  }

 private:
  static constexpr int few = 4;  ///< Steps whose loads need not wait for each other's stores.
  static constexpr int most_response = 2;

  template <bool Upwards, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sweep(const Team& team) const {
    int first = lesser(piece * length, line.rows);
    int end = lesser(first + length, line.rows);
    T baton[Width] = {};
    if (maps.pieces > 1) {
      const int turn = Upwards ? maps.pieces - 1 - piece : piece;
      if (first < end && turn + 1 < maps.pieces) leave_map<Upwards>(first, end, turn);
      team.barrier();
      bool in_order = false;
      for (int any = 0; any + 1 < maps.pieces; ++any) in_order |= maps.is_wild(any);
      if (in_order) end = piece == 0 ? line.rows : first;
      for (int earlier = 0; earlier < turn && first < end && !in_order; ++earlier)
        pass_through(earlier, baton);
    }
    for_each_step<Upwards, true>(first, end, [&](int j, const T& value) {
      const T found = step<Upwards>(j, value, baton);
      return Upwards ? found : factors.scaled(j, found);
    });
  }

  template <bool Upwards>
  KOKKOS_FORCEINLINE_FUNCTION void leave_map(int first, int end, int turn) const {
    T baton[Width] = {};
    // Spelled out: nvcc 13 zeroes only the first row of complex numbers if an alias names the rows.
    T responses[Width][Width] = {};
    unrolled<Width>([&](auto to) { responses[to][to] = 1; });
    for_each_step<Upwards, false>(first, end, [&](int j, const T& value) {
      unrolled<Width>([&](auto to) { step<Upwards>(j, T{}, responses[to]); });
      return step<Upwards>(j, value, baton);
    });
    unrolled<Width>([&](auto d) { maps.passed(turn, d) = baton[d]; });
    if (maps.line > 0) return;
    bool tame = true;
    unrolled<Width * Width>([&](auto entry) {
      const T response = responses[entry / Width][entry % Width];
      maps.response(turn, entry / Width, entry % Width) = response;
      tame &= pivot_size(response) <= most_response;
    });
    maps.is_wild(turn) = !tame;
  }

  KOKKOS_FORCEINLINE_FUNCTION void pass_through(int turn, T (&baton)[Width]) const {
    T next[Width];
    unrolled<Width>([&](auto d) {
      next[d] = maps.passed(turn, d);
      unrolled<Width>(
          [&](auto to) { next[d] = multiply_add(maps.response(turn, to, d), baton[to], next[d]); });
    });
    unrolled<Width>([&](auto d) { baton[d] = next[d]; });
  }

  /// Downwards, a baton is what the next rows are owed. Upwards, it is the last unknowns.
  template <bool Upwards>
  KOKKOS_FORCEINLINE_FUNCTION T step(int j, T value, T (&baton)[Width]) const {
    if constexpr (Upwards) {
      return substitute_behind(
          baton, value, [&](int d) { return factors.upper(j, d); }, [](T sum) { return sum; });
    } else {
      value += baton[0];
      unrolled<Width>([&](auto d) {
        baton[d] = less_product(d + 1 < Width ? baton[(d + 1) % Width] : T{},
                                factors.multiplier(j, d + 1), value);
      });
      return value;
    }
  }

  /// Calls visit(j, entry) in the order of a sweep. With `Stores` the result replaces the entry.
  template <bool Upwards, bool Stores, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_step(int first, int end, const Visit& visit) const {
    const auto x = in_order_of_steps(line, factors.periodic);
    const auto take = [&](auto count, int top) {
      constexpr int rows = decltype(count){};
      T values[rows];
      unrolled<rows>([&](auto c) { values[c] = x(top + c); });
      unrolled<rows>([&](auto turn) {
        constexpr int c = Upwards ? rows - 1 - decltype(turn){} : decltype(turn){};
        values[c] = visit(top + c, values[c]);
      });
      if constexpr (Stores) unrolled<rows>([&](auto c) { x(top + c) = values[c]; });
    };
    const int groups = (end - first) / few;
    const int rest = first + few * groups;
    TESSERA_NO_UNROLL
    for (int j = end - 1; Upwards && j >= rest; --j) take(Constant<1>{}, j);
    TESSERA_NO_UNROLL
    for (int group = 0; group < groups; ++group)
      take(Constant<few>{}, 2 * (first / 2) + few * (Upwards ? groups - 1 - group : group));
    TESSERA_NO_UNROLL
    for (int j = rest; !Upwards && j < end; ++j) take(Constant<1>{}, j);
  }
};

}  // namespace tessera::detail::kernel
