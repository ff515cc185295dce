#pragma once

#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas::Experimental {

/// The sum of conj(x) y, which every thread of the team gets. x gives the length.
template <class Member, class XView, class YView>
KOKKOS_INLINE_FUNCTION auto dot(const Member& member, const XView& x, const YView& y) {
  using namespace tessera::detail::compat;
  const auto left = input(x);
  const auto right = input(y);
  if (right.rows < left.rows) Kokkos::abort("KokkosBlas::Experimental::dot: y is shorter than x");
  return callers<Mode::Team>(member).workers().sum(
      left.rows, [&](std::int64_t i) { return DotProduct::term(left(i, 0), right(i, 0)); });
}

}  // namespace KokkosBlas::Experimental
