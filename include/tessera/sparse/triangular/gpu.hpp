#pragma once

#include "tessera/exec/queued_memory.hpp"
#include "tessera/sparse/triangular/gpu_factor.hpp"
#include "tessera/sparse/triangular/gpu_sweeps.hpp"

namespace tessera::detail::kernel {

/// Where the blocks of each level start, in the lower triangle and then in the upper.
struct FirstBlocks {
  Pattern pattern;
  const int* level_starts;
  int* first_blocks;

  KOKKOS_FUNCTION void operator()(Index item) const {
    first_blocks[item] = pattern.blocks(item % 2 != 0, level_starts[item / 2], 0).begin;
  }
};

/// Chooses the chunks, and launches the kernels. Tests launch on an emulated GPU, with arrays from
/// `Home`.
template <class Home, class T, class F>
class GpuRows {
  using Mailbox = arch::Mailbox<T>;

 public:
  static Pace pace(const Home& /*home*/, int /*block_size*/, Index /*blocks_in_a_row*/) {
    return {Pace::Levels::always};
  }

  template <class Exec>
  GpuRows(const Home& home, const Exec& exec, const Schedule<Home>& schedule, const Recipe& recipe)
      : home_(home) {
    if (schedule.pattern.n == 0) return;
    counters_ = uninitialized_array<int, Home>(home, "tessera::counters", 3);
    plan_factoring(arch::gpu_of(exec), schedule, recipe);
    if (recipe.lower) plan_sweeps(schedule, recipe);
  }

  template <class Exec>
  void factor(const Exec& exec, const Schedule<Home>& /*schedule*/,
              const Factoring<T, F>& factoring) {
    int* const counter = counters_.data() + 2;
    if (const int zero = 0; factoring_.levels() > 1) store_elements(home_, &zero, 1, counter);
    round_ = round_ % std::numeric_limits<int>::max() + 1;
    // Registers let a GPU hold half of its threads at most.
    const Index most_teams = factoring_.levels() > 1 ? exec.concurrency() / threads_ / 2 : 1 << 30;
    factoring_.share_out(exec, counter, 1, most_teams, [&](const Turns& turns) {
      with_constant<2>(staged_, [&]<int Staged>() {
        const FactorChunks<T, F, Staged != 0> kernel{
            factoring, lanes_, threads_, factoring_.data(), turns, finished_.data(), round_};
        launch_lean_teams("tessera::factor", exec, {turns.teams, threads_, kernel.scratch_bytes()},
                          kernel);
      });
    });
  }

  template <class Exec>
  void solve(const Exec& exec, const Schedule<Home>& /*schedule*/, RowSweep<T, F> sweep) const {
    if (sweeps_[0].size() == 0) return apply_pivots(exec, {sweep, {}, {}, nullptr});
    if (sweep.z.cols == 1) return solve_few(exec, sweep, mail_.data());
    const Index mailboxes = 2 * sweep.z.rows * lesser(sweep.z.cols, vectors_at_once_);
    with_queued_memory("apply", home_, mailboxes * Index{sizeof(Mailbox)}, [&](char* memory) {
      RowSweep<T, F> part = sweep;
      for (Index first = 0; first < sweep.z.cols; first += vectors_at_once_) {
        const int count = count_before(sweep.z.cols, first, vectors_at_once_);
        part.r = sweep.r.columns(first, count);
        part.z = sweep.z.columns(first, count);
        solve_few(exec, part, reinterpret_cast<Mailbox*>(memory));
      }
    });
  }

 private:
  void plan_factoring(const arch::Gpu& gpu, const Schedule<Home>& schedule, const Recipe& recipe) {
    using Kernel = FactorChunks<T, F, true>;
    const int b = schedule.pattern.block_size;
    const Index row_bytes = Index{sizeof(F)} * Kernel::spacing_of(b);
    const Index room = gpu.lean_scratch_bytes - Turns::scratch_bytes;
    staged_ = b <= Kernel::cut.own_rows * arch::warp_lanes && row_bytes <= room;
    int rows = 1;
    lanes_ = Kernel::max_threads;
    if (staged_) {
      const int wanted = recipe.lower ? b * arch::factoring_lanes_of_a_scalar_row
                                      : ceil_div(b, Kernel::cut.own_rows);
      lanes_ = lesser(static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted))), lanes_);
      rows = lanes_ > arch::warp_lanes ? 1 : arch::factoring_threads / lanes_;
      while (rows * row_bytes > room) rows /= 2;
      lanes_ = greater(lanes_, gpu.warp_threads / rows);
    }
    threads_ = rows * lanes_;
    const bool eliminates = recipe.elimination != Elimination::none;
    factoring_ = {home_, eliminates ? schedule.level_starts : std::vector{0, schedule.pattern.n},
                  false, [&](int /*level*/) { return Chunk{0, rows}; }};
    if (eliminates)
      finished_ = zeroed_array<int, Home>(home_, "tessera::finished", schedule.pattern.n);
  }

  void plan_sweeps(const Schedule<Home>& schedule, const Recipe& recipe) {
    const std::vector<int>& starts = schedule.level_starts;
    std::vector<int> first_blocks(2 * starts.size());
    const Index count = std::ssize(first_blocks);
    const auto found = uninitialized_array<int, Home>(home_, "tessera::first_blocks", count);
    for_each_index(
        home_, "tessera::first_blocks", count,
        FirstBlocks{schedule.pattern, schedule.level_starts_on_device.data(), found.data()});
    fetch_elements(home_, found.data(), count, first_blocks.data());
    for (int upper = 0; upper <= int{recipe.upper}; ++upper) {
      sweeps_[upper] = {home_, starts, upper != 0, [&](std::size_t level) {
                          const double blocks =
                              first_blocks[2 * level + 2 + upper] - first_blocks[2 * level + upper];
                          return SweepChunks<T, F>::full_chunk(
                              schedule.pattern.block_size,
                              blocks / (starts[level + 1] - starts[level]));
                        }};
    }
    // Turns are counted in an int, with room for each team to draw too many.
    vectors_at_once_ =
        static_cast<int>(std::clamp<Index>((1 << 30) / schedule.pattern.n, 1, arch::sweep_vectors));
    mail_ = uninitialized_array<Mailbox, Home>(
        home_, "tessera::mail", Index{2} * schedule.pattern.n * schedule.pattern.block_size);
  }

  template <class Exec>
  static void apply_pivots(const Exec& exec, const ApplyPivots<T, F>& kernel) {
    constexpr int threads = ApplyPivots<T, F>::max_threads;
    launch_lean_teams("tessera::sweep::pivots", exec,
                      {ceil_div(kernel.sweep.z.rows, threads), threads}, kernel);
  }

  template <class Exec>
  void solve_few(const Exec& exec, RowSweep<T, F> sweep, Mailbox* mail) const {
    const Index entries = sweep.z.rows * sweep.z.cols;
    Mail<T> inputs{mail, sweep.z.rows};
    Mail<T> results{mail + entries, sweep.z.rows};
    apply_pivots(exec, {sweep, inputs, results, counters_.data()});
    for (int upper = 0; upper < 2 && sweeps_[upper].size() > 0; ++upper) {
      const ChunkList<Home>& list = sweeps_[upper];
      sweep.backward = upper != 0;
      const bool is_last = sweep.backward || sweeps_[1].size() == 0;
      constexpr int threads = SweepChunks<T, F>::threads;
      const Index in_a_level = ceil_div(list.size(), list.levels()) * sweep.z.cols;
      const Index teams =
          lesser<Index>(exec.concurrency() / threads,
                        greater(arch::levels_in_flight * in_a_level, arch::fewest_sweeping_teams));
      list.share_out(exec, counters_.data() + upper, sweep.z.cols, teams, [&](const Turns& turns) {
        const SweepChunks<T, F> kernel{sweep, is_last, inputs, results, list.data(), turns};
        launch_lean_teams("tessera::sweep::rows", exec,
                          {turns.teams, threads, kernel.scratch_bytes()}, kernel);
      });
      std::swap(inputs, results);
    }
  }

  Home home_;
  ArrayOn<int, Home> counters_;  ///< Of the two sweeps, and of the factorization.

  ChunkList<Home> factoring_;
  bool staged_ = false;
  int lanes_ = 0;
  int threads_ = 0;
  ArrayOn<int, Home> finished_;
  int round_ = 0;

  ChunkList<Home> sweeps_[2];
  int vectors_at_once_ = 1;
  ArrayOn<Mailbox, Home> mail_;  ///< For one vector.
};

}  // namespace tessera::detail::kernel
