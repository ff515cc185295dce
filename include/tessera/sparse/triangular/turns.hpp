#pragma once

#include <vector>

#include "tessera/arch/compiler.hpp"
#include "tessera/arch/waiting.hpp"
#include "tessera/core/index.hpp"

/// In each *turn* a GPU's team takes some rows of one level, which may wait for rows of earlier
/// levels.
///
/// This cannot hang. Teams draw the turns in order from a counter, so the first unfinished turn
/// is in the hands of a team that runs, and all that it needs is finished. Where a running team may
/// be starved by others, each level is a launch, and nothing is ever waited for.
namespace tessera::detail::kernel {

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

/// Calls launch(turns) once, or for each level. Each number in `level_starts`, which ends with
/// their count, stands for `copies` turns in a row.
template <class Exec, class Launch>
void share_out(const Exec& exec, const std::vector<int>& level_starts, int* counter, Index copies,
               Index most_teams, const Launch& launch) {
  const auto take = [&](int* from, Index begin, Index end) {
    const auto teams = static_cast<int>(lesser((end - begin) * copies, most_teams));
    launch(Turns{from, begin * copies, end * copies, teams});
  };
  if (level_starts.size() > 2 && arch::teams_may_wait(exec))
    return take(counter, 0, level_starts.back());
  for (std::size_t level = 1; level < level_starts.size(); ++level)
    take(nullptr, level_starts[level - 1], level_starts[level]);
}

}  // namespace tessera::detail::kernel
