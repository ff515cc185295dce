#pragma once

#include "tessera/banded/lines/single.hpp"
#include "tessera/dense/driver/stage.hpp"
#include "tessera/exec/batch.hpp"
#include "tessera/exec/lanes.hpp"

namespace tessera::detail::kernel {

/// A team copies a few lines to scratch, where a thread solves each, and copies them back. Other
/// teams keep memory busy meanwhile. The factors go too, since the lines would drive them out of
/// the cache.
template <class T>
struct StagedLines {
  static constexpr int max_threads = 128;
  static constexpr int min_teams = 4;

  LineProblem<T> problem;
  int members;
  int spacing = static_cast<int>(problem.field.rows * problem.field.cols) | 1;
  Index groups = ceil_div(problem.field.count, members);  ///< In a slab.
  MemberStage<T> stage{
      {problem.field}, members, spacing, static_cast<int>(problem.field.cols), max_threads};

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Lines<T>& field = problem.field;
    T* const scratch = static_cast<T*>(team.scratch);
    const Index slab = index_quotient(team.index, groups);
    const Index first = (team.index - slab * groups) * members;
    const int present = count_before(field.count, first, members);
    const Index shift = field.slab_offset(slab);
    stage.load(team.rank, max_threads, scratch, first, present, shift);
    LineFactors<T> factors = problem.factors;
    const auto copy = [&]<class Entry>(const Entry* from, Index count, void* to) {
      for (int e = team.rank; e < count; e += max_threads)
        arch::start_copy(static_cast<Entry*>(to) + e, from + e, true);
      return static_cast<Entry*>(to);
    };
    T* const steps = copy(factors.steps, factors.step_entries(), scratch + members * spacing);
    factors.swaps = copy(factors.swaps, factors.n, steps + factors.step_entries());
    factors.steps = steps;
    arch::commit_copies();
    arch::await_copies<0>();
    team.barrier();
    const auto parts = static_cast<int>(field.cols);
    if (const int rank = with_warps_rotated(team, max_threads).rank; rank < present * parts) {
      T* const own = scratch + (rank / parts * spacing + rank % parts);
      solve_line<true>(factors, MatrixRef<T, int>{own, static_cast<int>(field.rows), 1, parts, 1},
                       [] {});
    }
    team.barrier();
    stage.store(team.rank, max_threads, scratch, first, present, shift);
  }
};

struct GpuLines {
  template <class Exec, class T>
  static void run(const Exec& exec, const LineProblem<T>& problem, const Options& /*options*/) {
    const Lines<T>& field = problem.field;
    if (field.empty() || field.members() == 0) return;
    const Index line_bytes = (field.rows * field.cols + 1) * Index{sizeof(T)};
    const Index factor_bytes =
        problem.factors.step_entries() * Index{sizeof(T)} + field.rows * Index{sizeof(int)};
    const auto bytes = [&](int lines) { return lines * line_bytes + factor_bytes; };
    const Index scratch = arch::gpu_of(exec).lean_scratch_bytes;
    // Several teams on a multiprocessor, unless each would have too few lines to fill a run of
    // memory.
    const Index fewest = 64 / Index{sizeof(T)} / field.cols;
    constexpr int teams = 5;
    int members = 64;
    while (members > fewest && bytes(members) > scratch / teams) members /= 2;
    while (members > 1 && (bytes(members) > scratch || members / 2 >= field.count)) members /= 2;
    constexpr Index longest = 8192;  // That the stage's arithmetic takes.
    if (bytes(members) > scratch || field.rows * field.cols > longest ||
        !MemberStage<T>::suits({field}))
      return EachMember::run(exec, LinesInPlace<T>{problem});
    const StagedLines<T> kernel{problem, members};
    launch_lean_teams("tessera::lines::staged", exec,
                      {kernel.groups * field.slabs(), kernel.max_threads, bytes(members)}, kernel);
  }
};

}  // namespace tessera::detail::kernel
