#pragma once

#include "tessera/arch/waiting.hpp"
#include "tessera/sparse/triangular/schedule.hpp"

/// A GPU's team takes a *chunk* at a time: a few rows of one level, which may wait for rows of
/// earlier levels.
///
/// This cannot hang. Teams draw the chunks in order from a counter, so the first unfinished chunk
/// is in the hands of a team that runs, and all that it needs is finished. Where a running team may
/// be starved by others, each level is a launch, and nothing is ever waited for.
namespace tessera::detail::kernel {

struct alignas(16) Chunk {
  int first;  ///< A position.
  int rows;
  int ways = 1;  ///< Sets of threads that share a row.
  SmallDivisor by_ways{ways};
};

/// The numbers that the teams of one launch share out.
struct Turns {
  int* counter;  ///< At zero. With none, the turns do not depend on each other.
  Index begin;
  Index end;
  int teams;

  /// What for_each needs at the start of scratch.
  static constexpr int scratch_bytes = 16;

  /// `take` must hold a barrier.
  template <class Team, class Take>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Team& team, const Take& take) const {
    int* const drawn = static_cast<int*>(team.scratch);
    const auto draw = [&](int last) {
      return !counter ? last + teams : team.rank == 0 ? Kokkos::atomic_fetch_add(counter, 1) : 0;
    };
    int next = draw(static_cast<int>(team.index) - teams);
    TESSERA_NO_UNROLL
    while (true) {
      if (team.rank == 0) *drawn = next;
      team.barrier();
      const int turn = *drawn;
      if (begin + turn >= end) return;
      next = draw(turn);  // Early, since the answer is slow to come.
      take(begin + turn);
    }
  }
};

/// The chunks of every level, in the order of a sweep.
template <class Home>
class ChunkList {
 public:
  ChunkList() = default;

  /// shape_of(level) is a full chunk of that level.
  template <class ShapeOf>
  ChunkList(const Home& home, const std::vector<int>& level_starts, bool backward,
            const ShapeOf& shape_of) {
    std::vector<Chunk> chunks;
    const int levels = static_cast<int>(level_starts.size()) - 1;
    for (int step = 0; step < levels; ++step) {
      const int level = backward ? levels - 1 - step : step;
      const Chunk full = shape_of(level);
      const int end = level_starts[level + 1];
      for (int first = level_starts[level]; first < end; first += full.rows)
        chunks.push_back({first, lesser(full.rows, end - first), full.ways});
      if (backward) std::reverse(chunks.begin() + starts_.back(), chunks.end());
      starts_.push_back(static_cast<int>(chunks.size()));
    }
    chunks_ = uninitialized_array<Chunk, Home>(home, "tessera::chunks", starts_.back());
    store_elements(home, chunks.data(), starts_.back(), chunks_.data());
    home.fence("tessera::chunks");
  }

  const Chunk* data() const { return chunks_.data(); }
  Index size() const { return starts_.back(); }
  Index levels() const { return std::ssize(starts_) - 1; }

  /// Calls launch(turns) once, or for each level, with `copies` turns in a row for each chunk.
  template <class Exec, class Launch>
  void share_out(const Exec& exec, int* counter, Index copies, Index most_teams,
                 const Launch& launch) const {
    const auto take = [&](int* from, Index begin, Index end) {
      const auto teams = static_cast<int>(lesser((end - begin) * copies, most_teams));
      launch(Turns{from, begin * copies, end * copies, teams});
    };
    if (levels() > 1 && arch::teams_may_wait(exec)) return take(counter, 0, size());
    for (Index level = 0; level < levels(); ++level)
      take(nullptr, starts_[level], starts_[level + 1]);
  }

 private:
  std::vector<int> starts_{0};
  ArrayOn<Chunk, Home> chunks_;
};

}  // namespace tessera::detail::kernel
