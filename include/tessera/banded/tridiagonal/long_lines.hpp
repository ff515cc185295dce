#pragma once

#include "tessera/banded/partition/overlapped.hpp"
#include "tessera/banded/tridiagonal/single.hpp"

namespace tessera::detail::kernel {

/// The steps of pttrf, as OverlappedFactor takes them.
template <class T>
struct LdlSteps {
  using State = LdlSweep<T>;
  using Row = LdlRow<T>;
  static constexpr int ahead = Row::ahead;

  BatchRef<real_t<T>> d;
  BatchRef<T> e;
  BatchRef<int> info;
  Index count = d.count;
  Index n = d.rows;

  KOKKOS_FORCEINLINE_FUNCTION static State start() { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION static bool step(State& sweep, Row& row) { return row.factor(sweep); }
  KOKKOS_FORCEINLINE_FUNCTION Row load(Index p, Index i) const { return Row::load(d[p], e[p], i); }
  KOKKOS_FORCEINLINE_FUNCTION void store(Index p, Index i, const Row& row) const {
    row.store(d[p], e[p], i);
  }
};

}  // namespace tessera::detail::kernel
