#pragma once

#include <algorithm>

#include "tessera/dense/driver/systems.hpp"

/// The pivots of the `present` members from p on, and a CPU kernel's copy with a column for each
/// vector lane.
namespace tessera::detail::kernel {

/// Lanes past the end of the batch repeat its last member.
template <class Pivots>
[[gnu::always_inline]] inline void load_pivots(const Pivots& stored, Index p, int present,
                                               const MatrixRef<int>& held) {
  for (int lane = 0; stored.cols > 0 && lane < held.cols; ++lane) {
    const auto own = stored[p + min(lane, present - 1)];
    for (Index k = 0; k < held.rows; ++k) held(k, lane) = narrowed_pivot(own(k, 0));
  }
}

template <class Pivots>
[[gnu::always_inline]] inline void store_pivots(const Pivots& stored, Index p, int present,
                                                const MatrixRef<int>& held) {
  using PivotOrTau = std::remove_pointer_t<decltype(stored.data)>;
  for (int lane = 0; stored.cols > 0 && lane < present; ++lane) {
    const auto own = stored[p + lane];
    for (Index k = 0; k < held.rows; ++k) own(k, 0) = static_cast<PivotOrTau>(held(k, lane));
  }
}

/// In one store where it can be, since a compiler would scatter them.
template <int Lanes>
[[gnu::always_inline]] inline void store_info(const Members<int>& stored, Index p, int present,
                                              const int (&held)[Lanes]) {
  if (present == Lanes && stored.batch_stride == 1 && !stored.listed) {
    std::copy_n(held, Lanes, stored.data + p);
  } else {
    for (int lane = 0; lane < present; ++lane) stored[p + lane](0, 0) = held[lane];
  }
}

}  // namespace tessera::detail::kernel
