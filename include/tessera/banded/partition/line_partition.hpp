#pragma once

#include "tessera/banded/lu/window.hpp"
#include "tessera/banded/partition/spikes.hpp"
#include "tessera/core/lines.hpp"

namespace tessera::detail::kernel {

/// A team's maps in scratch, as one line sees them. `k` is a partition's place in the sweep. All
/// the lines have one matrix, and so share their spikes.
template <class T, int Width>
struct SharedMaps {
  T* data;
  int partitions;
  int lines;
  int line;

  KOKKOS_FORCEINLINE_FUNCTION static int entries(int partitions, int lines) {
    return partitions * (Width * (Width + lines) + 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION T& offset(int k, int d) const {
    return data[(k * Width + d) * lines + line];
  }
  KOKKOS_FORCEINLINE_FUNCTION T& spike(int k, int d, int e) const {
    return data[partitions * Width * lines + (k * Width + e) * Width + d];
  }
  KOKKOS_FORCEINLINE_FUNCTION bool& is_unstable(int k) const {
    return reinterpret_cast<bool*>(&spike(partitions, 0, 0))[k];
  }
};

/// SPIKE (banded/partition/spikes.hpp) on a line in scratch, for factors that swap no rows. This is
/// one thread's partition. There are few, so each solves the reduced system up to itself.
template <class T, int Width, class Factors>
struct LinePartition {
  Factors factors;
  MatrixRef<T, int> line;  ///< It has no rows for a thread with no work.
  SharedMaps<T, Width> maps;
  int partition;
  int length;  ///< Even, unless there is one partition.

  /// The whole team must call it.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team& team) const {
    sweep<false>(team);
    team.barrier();
    sweep<true>(team);
  }

 private:
  static constexpr int few = 4;  ///< Steps whose loads need not wait for each other's stores.

  template <bool Upwards, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sweep(const Team& team) const {
    int first = min(partition * length, line.rows);
    int end = min(first + length, line.rows);
    T carry[Width] = {};
    if (maps.partitions > 1) {
      const int k = Upwards ? maps.partitions - 1 - partition : partition;
      if (first < end && k + 1 < maps.partitions) store_map<Upwards>(first, end, k);
      team.barrier();
      bool in_order = false;
      for (int any = 0; any + 1 < maps.partitions; ++any) in_order |= maps.is_unstable(any);
      if (in_order) end = partition == 0 ? line.rows : first;
      for (int earlier = 0; earlier < k && first < end && !in_order; ++earlier) {
        carry_through(
            carry, [&](int d) { return maps.offset(earlier, d); },
            [&](int d, int e) { return maps.spike(earlier, d, e); });
      }
    }
    for_each_step<Upwards, true>(first, end, [&](int j, const T& value) {
      const T found = step<Upwards>(j, value, carry);
      return Upwards ? found : factors.scaled(j, found);
    });
  }

  template <bool Upwards>
  KOKKOS_FORCEINLINE_FUNCTION void store_map(int first, int end, int k) const {
    SpikeMap<T, Width> map;
    for_each_step<Upwards, false>(first, end, [&](int j, const T& value) {
      return map.extend(value, [&](T(&carry)[Width], T b) { return step<Upwards>(j, b, carry); });
    });
    unrolled<Width>([&](auto d) { maps.offset(k, d) = map.offset[d]; });
    if (maps.line > 0) return;
    unrolled<Width * Width>([&](auto entry) {
      maps.spike(k, entry % Width, entry / Width) = map.spikes[entry / Width][entry % Width];
    });
    maps.is_unstable(k) = !map.is_stable();
  }

  /// Upwards, the carry is the last unknowns.
  template <bool Upwards>
  KOKKOS_FORCEINLINE_FUNCTION T step(int j, T value, T (&carry)[Width]) const {
    if constexpr (Upwards) {
      return substitute_behind(
          carry, value, [&](int d) { return factors.upper(j, d); }, [](T sum) { return sum; });
    } else {
      value += carry[0];
      carry_forward(carry, value, [&](int d) { return factors.multiplier(j, d); });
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
      unrolled<rows>([&](auto taken) {
        constexpr int c = Upwards ? rows - 1 - decltype(taken){} : decltype(taken){};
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
