#pragma once

#include "tessera/arch/team.hpp"
#include "tessera/core/index.hpp"

namespace tessera::detail::kernel {

/// How a GPU's team stands on column-major blocks. Its threads form `groups` that take the blocks
/// in turn, and each keeps to the same entries of all of them.
struct BlockThreads {
  int b;
  int threads;
  int area = b * b;
  int groups = max(threads / area, 1);
  SmallDivisor by_b{b};
  SmallDivisor by_area{area};

  struct Entry {
    int place;
    int i;
    int j;
  };

  /// A thread's first block and entry.
  struct Start {
    int block;
    Entry entry;
  };

  /// Pinned, or the compiler would work it out again for every loop.
  KOKKOS_FORCEINLINE_FUNCTION Start start_of(int rank) const {
    constexpr int idle = 1 << 30;
    const int group = rank / by_area;
    const Entry at = entry_at(rank - group * area);
    return {arch::pinned(group < groups ? group : idle),
            {arch::pinned(at.place), arch::pinned(at.i), arch::pinned(at.j)}};
  }

  /// Calls visit(block, entry) for a thread's entries of the first `blocks`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Start start, int blocks, const Visit& visit) const {
    if (start.block >= blocks) return;
    from_entry(start.entry, [&](Entry at) {
      int block = start.block;
      TESSERA_NO_UNROLL
      do {
        visit(block, at);
      } while ((block += groups) < blocks);
    });
  }

  /// Calls visit(entry) for its entries of one block.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Start start, const Visit& visit) const {
    if (start.block == 0) from_entry(start.entry, visit);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Entry entry_at(int place) const {
    const int j = place / by_b;
    return {place, place - j * b, j};
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void from_entry(Entry at, const Visit& visit) const {
    TESSERA_NO_UNROLL
    while (true) {
      visit(at);
      if (at.place + threads >= area) return;
      at = entry_at(at.place + threads);
    }
  }
};

}  // namespace tessera::detail::kernel
