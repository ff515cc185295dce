#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

namespace KokkosSparse {

/// The place of `wanted` among the first `count` indices, or `count`. A right hint wins, and else
/// the first match.
template <class Offset, class Indices>
KOKKOS_INLINE_FUNCTION Offset findRelOffset(const Indices& indices, Offset count,
                                            std::remove_cvref_t<decltype(indices[0])> wanted,
                                            Offset hint, bool is_sorted) {
  if (static_cast<std::uint64_t>(hint) < static_cast<std::uint64_t>(count) &&
      indices[hint] == wanted)
    return hint;
  Offset low = 0;
  if (!is_sorted) {
    while (low < count && indices[low] != wanted) ++low;
    return low;
  }
  for (Offset high = count; low < high;) {
    const Offset middle = low + (high - low) / 2;
    indices[middle] < wanted ? low = middle + 1 : high = middle;
  }
  return low < count && indices[low] == wanted ? low : count;
}

}  // namespace KokkosSparse
