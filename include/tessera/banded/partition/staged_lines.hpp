#pragma once

#include "tessera/banded/partition/line_partition.hpp"
#include "tessera/exec/batch.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/exec/member_stage.hpp"

namespace tessera::detail::kernel {

/// The right-hand sides of a batch that shares one matrix.
template <class T>
Lines<T> as_lines(const BatchRef<T>& b) {
  if (!b.interleaved()) return {b};
  return {b.with(b.columns(0, 1)), {b.cols, 1, 1, 1}, {b.col_stride}};
}

/// A GPU team copies a few lines with one matrix to scratch, solves them there, and copies them
/// back. Other teams keep memory busy meanwhile. The factors go too, since the lines would drive
/// them out of the cache.
///
/// `Source` has the `width` of the factors, or 0 if a line cannot be cut into partitions; the
/// `entries()` that they take; `copy(rank, threads, slab, scratch)`, which returns them; and
/// `solve(factors, line)` if its width is 0. It also names the launch, for whole and for cut lines.
template <class T, class Source>
struct StagedLines {
  static constexpr int width = Source::width;
  static constexpr int max_threads = 256;
  static constexpr int min_teams = width == 0 || width * sizeof(T) > 16 ? 2 : 3;

  Source source;
  Lines<T> field;
  int members;
  int threads;
  int n = static_cast<int>(field.rows);
  int parts = static_cast<int>(field.cols);
  int own_lines = members * parts;
  int length = partition_length();
  int partitions = ceil_div(n, length);
  int spacing = n * parts | 1;
  Index groups = ceil_div(field.count, members);  ///< In a slab.
  MemberStage<T> stage{{field}, members, spacing, parts, threads};

  /// False, with nothing done, if the lines are too long.
  template <class Exec>
  static bool run(const Exec& exec, const Source& source, const Lines<T>& field) {
    constexpr Index longest = 8192;  // That the stage's arithmetic takes.
    if (field.rows * field.cols > longest || field.cols > max_threads / 2 ||
        !MemberStage<T>::suits({field}))
      return false;
    const int scratch = arch::gpu_of(exec).opt_in_scratch_bytes;
    const auto with = [&](int members) {
      // Where scratch holds few teams, each needs more threads.
      const StagedLines small{source, field, members, max_threads / 2};
      if (4 * small.scratch_bytes() <= scratch) return small;
      return StagedLines{source, field, members, max_threads};
    };
    // Fewer teams on a multiprocessor cost less than lines that do not fill a cache line together.
    const Index filling = 128 / Index{sizeof(T)} / field.cols;
    const auto teams_wanted = [&](Index members) {
      return members > filling ? 5 : 2 * members > filling ? 2 : 1;
    };
    const Index most = min(std::bit_floor(static_cast<std::uint64_t>(max_threads / 2 / field.cols)),
                           std::bit_ceil(static_cast<std::uint64_t>(field.count)));
    const auto grid =
        fit_team(MemberGrid(1, static_cast<int>(most), 1), scratch, [&](MemberGrid tried) {
          return with(tried.members).scratch_bytes() *
                 (tried.members > 1 ? teams_wanted(tried.members) : 1);
        });
    if (!grid) return false;
    const StagedLines kernel = with(grid->members);
    launch_raw_teams(kernel.partitions > 1 ? Source::label_of_spike : Source::label, exec,
                     {kernel.groups * field.slabs(), kernel.threads, kernel.scratch_bytes()},
                     kernel);
    return true;
  }

  /// It holds the lines, the partitions' maps and the factors.
  Index scratch_bytes() const { return (factors_place() + source.entries()) * Index{sizeof(T)}; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    T* const scratch = static_cast<T*>(team.scratch);
    const Index slab = index_quotient(team.index, groups);
    const Index first = (team.index - slab * groups) * members;
    const int present = count_before(field.count, first, members);
    const Index shift = field.slab_offset(slab);
    stage.load(team.rank, threads, scratch, first, present, shift);
    const auto factors = source.copy(team.rank, threads, slab, scratch + factors_place());
    arch::commit_copies();
    arch::await_copies<0>();
    team.barrier();

    const int rank = with_warps_rotated(team, threads).rank;
    const int partition = rank / own_lines;
    const int own = rank - partition * own_lines;
    const bool works = partition < partitions && own < present * parts;
    const MatrixRef<T, int> line{scratch + (own / parts * spacing + own % parts), works ? n : 0, 1,
                                 parts, 1};
    if constexpr (width == 0) {
      if (works) Source::solve(factors, line);
    } else {
      const SharedMaps<T, width> maps{scratch + members * spacing, partitions, own_lines, own};
      LinePartition<T, width, std::remove_const_t<decltype(factors)>>{factors, line, maps,
                                                                      partition, length}
          .solve(team);
    }
    team.barrier();
    stage.store(team.rank, threads, scratch, first, present, shift);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int factors_place() const {
    return members * spacing +
           (partitions > 1 ? SharedMaps<T, width>::entries(partitions, own_lines) : 0);
  }

  /// Partitions double the work, so a few gain nothing. Four times an odd number spreads them over
  /// the banks of scratch.
  int partition_length() const {
    const int most = min(threads / own_lines, 16);
    return width == 0 || most < 4 ? n : 4 * (ceil_div(n, 4 * most) | 1);
  }
};

}  // namespace tessera::detail::kernel
