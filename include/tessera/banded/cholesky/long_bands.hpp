#pragma once

#include "tessera/banded/cholesky/problem.hpp"
#include "tessera/banded/partition/overlapped.hpp"

namespace tessera::detail::kernel {

/// The steps of band Cholesky, as OverlappedFactor takes them.
template <class T, int Width>
struct CholeskySteps {
  using State = ThreadWindow<T, Width>;
  using Column = BandColumn<T, Width>;
  static constexpr int ahead = band_loads_ahead<T> / (Width + 1);

  BatchRef<T> bands;
  BatchRef<int> info;
  Index count = bands.count;
  Index n = bands.cols;

  KOKKOS_FORCEINLINE_FUNCTION static State start() { return {0, nullptr}; }
  KOKKOS_FORCEINLINE_FUNCTION static bool step(State& window, Column& column) {
    return window.factor(nullptr, column.entries, Width + 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Column load(Index p, Index j) const {
    return Column::load(bands[p], j);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(Index p, Index j, const Column& column) const {
    column.store(bands[p], j);
  }
};

/// Tries overlapping partitions if kd <= Width, and calls `in_order` as OverlappedFactor does.
template <int Width, class Exec, class T, class InOrder>
void factor_long_bands(const Exec& exec, const PbtrfProblem<T>& problem, const InOrder& in_order) {
  if (problem.ab.kd() > Width) return in_order(nullptr);
  OverlappedFactor<CholeskySteps<T, Width>>{{problem.ab.all_lower(), problem.info}}.run(
      problem.routine, exec, in_order);
}

}  // namespace tessera::detail::kernel
