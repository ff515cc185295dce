#pragma once

#include "tessera/exec/fit_team.hpp"
#include "tessera/iterative/ilu/gpu_rows.hpp"
#include "tessera/iterative/relaxation/gpu_jacobi.hpp"
#include "tessera/sparse/triangular/schedule.hpp"

namespace tessera::detail::kernel {

/// Chooses how teams factor, and launches them.
template <class Home, class T, class F>
class GpuFactoring {
 public:
  template <class Exec>
  GpuFactoring(const Home& home, const Exec& exec, const Schedule<Home>& schedule,
               const Splitting& splitting)
      : home_(home) {
    const Pattern& pattern = schedule.pattern;
    if (pattern.n == 0) return;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const auto area = static_cast<int>(pattern.area());
    const bool eliminates = splitting.elimination != Elimination::none;
    levels_ = eliminates ? schedule.level_starts : std::vector{0, pattern.n};
    const Index block_bytes = Index{sizeof(F)} * area + 2 * Index{sizeof(int)};
    const Index mean = schedule.block_count / pattern.n;
    // Most rows are within a quarter of the mean.
    const Index usual = (mean - 1) * 5 / 4 + 2;
    const Index in_a_level = pattern.n / (std::ssize(levels_) - 1);
    threads_ = team_size(exec, area, mean, usual * block_bytes, in_a_level);
    const int bytes = min(threads_ * arch::row_bytes_of_a_thread, gpu.opt_in_scratch_bytes / 2);
    const auto blocks = static_cast<int>(max(bytes / block_bytes, 3));
    const Index batch = std::clamp<Index>(mean, arch::least_row_batch, arch::largest_row_batch);
    layout_.batch = static_cast<int>(min(batch, blocks / 2));
    layout_.held = blocks - layout_.blocks();
    const auto hold = [&](Index row, int teams) {
      if (teams * (2 + layout_.batch + row) * block_bytes <= gpu.opt_in_scratch_bytes)
        layout_.held = static_cast<int>(max(row, layout_.held));
    };
    // Holding the usual rows is worth fewer teams. A narrow level waits for its longest row.
    hold(usual, 4);
    if (in_a_level * threads_ * arch::busy_share <= exec.concurrency()) hold(2 * mean, 2);
    // Registers let a GPU hold half of its threads at most.
    teams_ = max(exec.concurrency() / threads_ / 2, 1);
    if (SyncFreeFactor<T, F, true>::index_bytes_of(pattern.block_size, layout_) +
            layout_.blocks() * block_bytes >
        gpu.opt_in_scratch_bytes) {
      teams_ = min(teams_, ceil_div(pattern.n, layout_.blocks()));
      workspace_ =
          uninitialized_array<F, Home>(home, "tessera::pivots", teams_ * layout_.blocks() * area);
    }
    if (eliminates)  // The counter of the tickets follows them.
      finished_ = zeroed_array<int, Home>(home, "tessera::finished", Index{pattern.n} + 1);
  }

  template <class Exec>
  void run(const Exec& exec, const Schedule<Home>& /*schedule*/, const Factoring<T, F>& factoring) {
    if (!factoring.splitting.lower && invert_pivots(exec, factoring)) return;
    int* const counter = levels_.size() > 2 ? finished_.data() + factoring.pattern.n : nullptr;
    if (counter) Kokkos::deep_copy(home_, ArrayOn<int, Home>(counter, 1), 0);
    round_ = round_ % std::numeric_limits<int>::max() + 1;
    const BlockThreads spread{factoring.pattern.block_size, threads_};
    launch_by_level(exec, levels_, counter, 1, teams_, [&](const Tickets& tickets) {
      with_constant<2>(workspace_.size() == 0, [&]<int InScratch>() {
        const SyncFreeFactor<T, F, InScratch != 0> kernel{
            factoring, spread, layout_, tickets, workspace_.data(), finished_.data(), round_};
        launch_raw_teams("tessera::factor", exec, {tickets.teams, threads_, kernel.scratch_bytes()},
                         kernel);
      });
    });
  }

 private:
  /// For rows of `mean` blocks, of which `in_a_level` can be factored at once.
  template <class Exec>
  static int team_size(const Exec& exec, int area, Index mean, Index row_bytes, Index in_a_level) {
    const int warp = arch::gpu_of(exec).warp_threads;
    const auto in_warps = [warp](int threads) {
      return min(ceil_div(threads, warp) * warp, arch::most_row_threads);
    };
    // Two entries each waste fewer instructions but take longer, which pays if a level fills the
    // GPU and registers still limit the teams.
    const int fewer = in_warps(ceil_div(area, 2));
    if (in_a_level * area > exec.concurrency() &&
        row_bytes <= Index{fewer} * arch::row_bytes_of_a_thread)
      return fewer;
    // Threads that a narrow level leaves idle take several blocks at once. About half of an earlier
    // row's upper blocks have a target.
    const int one_block = in_warps(area);
    const Index wanted = min(area * mean / 4, exec.concurrency() / arch::busy_share / in_a_level);
    return static_cast<int>(max(min(wanted + warp / 2, arch::most_row_threads) / one_block, 1)) *
           one_block;
  }

  /// False, with nothing done, if the blocks are too large.
  template <class Exec>
  static bool invert_pivots(const Exec& exec, const Factoring<T, F>& factoring) {
    using Kernel = InvertPivots<T, F>;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const int b = factoring.pattern.block_size;
    const auto wanted = static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(ceil_div(b, Kernel::tiling.own_rows))));
    if (wanted > arch::warp_lanes) return false;
    const auto bytes_of = [&](MemberGrid tried) { return tried.members * Kernel::block_bytes(b); };
    const auto grid =
        fit_team(MemberGrid(gpu.warp_threads, arch::inverting_threads / wanted, wanted),
                 gpu.opt_in_scratch_bytes, bytes_of);
    if (!grid || grid->lanes > arch::warp_lanes) return false;
    launch_raw_teams(
        "tessera::factor::pivots", exec,
        {ceil_div(factoring.pattern.n, grid->members), grid->threads(), bytes_of(*grid)},
        Kernel{factoring, grid->lanes, grid->members});
    return true;
  }

  Home home_;
  int threads_ = 0;
  Index teams_ = 0;
  RowLayout layout_{};
  std::vector<int> levels_;
  ArrayOn<F, Home> workspace_;
  ArrayOn<int, Home> finished_;
  int round_ = 0;
};

}  // namespace tessera::detail::kernel
