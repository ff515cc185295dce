#pragma once

#include "tessera/banded/partition/team_access.hpp"
#include "tessera/banded/tridiagonal/long_lines.hpp"
#include "tessera/banded/tridiagonal/segments.hpp"
#include "tessera/banded/tridiagonal/shared_factor.hpp"
#include "tessera/exec/lanes.hpp"

namespace tessera::detail::kernel {

/// gtsv and pttrs on a GPU, by SPIKE. A team takes one segment of a few lines, with a thread for
/// each partition. Long interleaved lines fill a multiprocessor's registers with one team, so that
/// no loads are in flight while it solves.
template <class Problem>
struct SegmentTeams {
  using T = std::remove_pointer_t<decltype(Problem::b.data)>;
  using Reduced = typename Partition<Problem>::Reduced;
  static constexpr int rows = partition_rows<T>;
  static constexpr int most_threads = sizeof(T) < 16 ? 512 : 256;  // As scratch allows.
  /// A substitution gains from the half more threads that fit if its registers are capped.
  static constexpr int max_threads =
      most_threads * (std::same_as<Reduced, ReducedSubstitution<T>> ? 3 : 2) / 2;
  static constexpr int min_teams = 1;
  static constexpr int most_lines = 128;
  static constexpr int thread_bytes =
      max(int{sizeof(Reduced)}, TeamAccess<int, rows>::scratch_bytes);

  Segments<Problem> segments;
  int line_bits;
  int threads = ceil_div(segments.partitions << line_bits, arch::warp_lanes) * arch::warp_lanes;
  Index groups = ceil_div(segments.problem.b.count, 1 << line_bits);  ///< In a slab.
  AccessPatterns<rows> walks = Partition<Problem>::with_operands(
      segments.problem,
      [this](const auto&... lines) { return AccessPatterns<rows>{{{lines, line_bits}...}}; });

  template <class Exec>
  void launch(const Exec& exec) const {
    const auto& b = segments.problem.b;
    launch_raw_teams("tessera::tridiagonal::segments", exec,
                     {b.cols * groups * segments.per_line * b.slabs(), threads,
                      Index{threads} * thread_bytes + Index{sizeof(Shared)}},
                     *this);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Problem& problem = segments.problem;
    const int own_bytes = threads * thread_bytes;
    auto& shared = *reinterpret_cast<Shared*>(static_cast<char*>(team.scratch) + own_bytes);
    const auto access = [&](const Place& at) {
      return TeamAccess<Team, rows>{team,          walks,     line_bits, at.slab,
                                    at.first_line, at.column, top_of(at)};
    };
    const Place start = place_of(team.index);
    if (team.rank == 0) shared.place = start;
    Partition<Problem> partition;
    const Reduced own = partition.load(problem, access(start));
    team.barrier();  // The reduced equations take the place of the transposes.

    const Place& at = shared.place;
    const ReductionTree<Reduced> tree{
        static_cast<Reduced*>(team.scratch),
        ceil_div(count_before(problem.b.rows, top_of(at), segments.rows_each), rows), line_bits};
    const Lanes<Team> workers{team, threads, with_warps_rotated(team, threads).rank};
    tree.reduced[team.rank] = own;
    team.barrier();
    tree.join(workers);
    const auto as_leader = [&](const auto& act) {
      if (team.rank < 1 << line_bits && at.first_line + team.rank < problem.b.count)
        act(at.slab * problem.b.count + at.first_line + team.rank);
    };
    as_leader([&](Index p) {
      segments.exchange(tree.reduced[team.rank], p, at.column, at.segment);
      shared.safe[team.rank] = tree.reduced[team.rank].is_safe();
    });
    if (segments.phase == Segments<Problem>::Phase::first) return;
    team.barrier();
    tree.split(workers);
    partition.finish(tree.reduced[team.rank].ends);
    team.barrier();
    access(at).store(0, problem.b, problem.b.rows, partition.x,
                     [&](int line) { return shared.safe[line]; });
    as_leader([&](Index p) {
      if (at.segment == 0) segments.conclude(shared.safe[team.rank], p, at.column);
    });
  }

 private:
  struct Place {
    Index column;
    Index first_line;
    int segment;
    Index slab;
  };

  /// It follows the threads' own scratch.
  struct Shared {
    Place place;  ///< Registers are too scarce to keep it.
    bool safe[most_lines];
  };

  KOKKOS_FORCEINLINE_FUNCTION Index top_of(const Place& at) const {
    return Index{at.segment} * segments.rows_each;
  }

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(Index rest) const {
    const auto digit = [&](Index base) {
      const Index whole = rest;
      if (base > 1) rest = whole < base ? 0 : index_quotient(whole, base);
      return whole - rest * base;
    };
    return {digit(segments.problem.b.cols), digit(groups) << line_bits,
            static_cast<int>(digit(segments.per_line)), rest};
  }
};

/// pttrf with a thread for each matrix, which passes through its registers partition by partition.
template <class T>
struct StreamedPttrf {
  static constexpr int rows = partition_rows<T>;
  static constexpr int line_bits = 6;
  static constexpr int max_threads = 1 << line_bits;
  static constexpr int min_teams = 1;

  Lines<real_t<T>> d;
  Lines<T> e;
  BatchRef<int> info;
  const int* is_needed;  ///< If it points to a zero, an earlier kernel did the work.
  AccessPatterns<rows> walks{{{d, line_bits}, {e, line_bits}}};

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (is_needed && *is_needed == 0) return;
    const Index first_line = team.index << line_bits;
    const auto all = [](int /*line*/) { return true; };
    LdlSweep<T> sweep;
    int status = 0;
    for (Index top = 0; top < d.rows; top += rows) {
      const TeamAccess<Team, rows> access{team, walks, line_bits, 0, first_line, 0, top};
      real_t<T> pivots[rows];
      T below[rows];
      access.load(0, d, d.rows, pivots, 1);
      access.load(1, e, d.rows - 1, below, 0);
      access.transpose(0, pivots);
      access.transpose(1, below);
      unrolled<rows>([&](auto c) {
        if (status != 0 || top + c >= d.rows) return;
        if (sweep.form_pivot(pivots[c])) return sweep.eliminate(pivots[c], below[c]);
        status = static_cast<int>(top + c + 1);
      });
      access.store(0, d, d.rows, pivots, all);
      access.store(1, e, d.rows - 1, below, all);
    }
    if (first_line + team.rank < d.count) info[first_line + team.rank](0, 0) = status;
  }
};

struct GpuTridiagonal {
  template <class Exec, class T>
  static void run(const Exec& exec, const PttrfProblem<T>& problem, const Options& /*options*/) {
    using Kernel = StreamedPttrf<T>;
    const auto in_order = [&](const int* is_needed) {
      launch_teams("tessera::tridiagonal::factor", exec,
                   {ceil_div(problem.count(), Kernel::max_threads), Kernel::max_threads,
                    Index{Kernel::max_threads} * TeamAccess<int, Kernel::rows>::scratch_bytes},
                   Kernel{{problem.d}, {problem.e}, problem.info, is_needed});
    };
    OverlappedFactor<LdlSteps<T>>{{problem.d, problem.e, problem.info}}.run(problem.routine, exec,
                                                                            in_order);
  }

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    using Kernel = SegmentTeams<Problem>;
    const auto& b = problem.b;
    if (b.empty() || problem.count() == 0) return EachMember::run(exec, problem);
    if constexpr (requires { problem.uplo; }) {
      if (SharedLdl<typename Kernel::T>::solve(exec, problem)) return;
    }
    const Index partitions = ceil_div(b.rows, Kernel::rows);
    // Interleaved lines go together to fill 64 bytes, or half of that if it saves the second pass.
    const Index run = b.batch_stride < b.row_stride ? min(64 / Index{sizeof(*b.data)}, b.count) : 1;
    auto lines = static_cast<int>(std::bit_ceil(static_cast<unsigned>(run)));
    if (lines * partitions > Kernel::most_threads && lines / 2 * partitions <= Kernel::most_threads)
      lines = max(lines / 2, 1);
    // Small teams wait least for their trees.
    constexpr int small_team = 128;
    while (2 * partitions * lines <= small_team && lines < b.count) lines *= 2;
    const auto own_partitions = static_cast<int>(
        lines * partitions <= Kernel::most_threads ? partitions : 2 * small_team / lines);
    Segments<Problem>{problem, own_partitions}.run(exec, [&](const Segments<Problem>& segments) {
      Kernel{segments, std::countr_zero(static_cast<unsigned>(lines))}.launch(exec);
    });
  }
};

}  // namespace tessera::detail::kernel
