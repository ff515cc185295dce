#pragma once

#include "tessera/exec/queued_memory.hpp"
#include "tessera/sparse/triangular/gpu_factor.hpp"
#include "tessera/sparse/triangular/gpu_jacobi.hpp"
#include "tessera/sparse/triangular/gpu_sweeps.hpp"

namespace tessera::detail::kernel {

/// Chooses how teams factor, and launches them.
template <class Home, class T, class F>
class GpuFactoring {
 public:
  template <class Exec>
  GpuFactoring(const Home& home, const Exec& exec, const Schedule<Home>& schedule,
               const Recipe& recipe)
      : home_(home) {
    const Pattern& pattern = schedule.pattern;
    if (pattern.n == 0) return;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const auto area = static_cast<int>(pattern.area());
    const bool eliminates = recipe.elimination != Elimination::none;
    levels_ = eliminates ? schedule.level_starts : std::vector{0, pattern.n};
    // Two entries each waste fewer instructions but take longer, which pays if a level fills the
    // GPU.
    const Index in_a_level = pattern.n / (std::ssize(levels_) - 1);
    const int wanted = ceil_div(area, in_a_level * area > exec.concurrency() ? 2 : 1);
    threads_ =
        lesser(ceil_div(wanted, gpu.warp_threads) * gpu.warp_threads, arch::most_row_threads);
    const Index block_bytes = Index{sizeof(F)} * area + 2 * Index{sizeof(int)};
    const auto blocks =
        static_cast<int>(greater(Index{threads_} * arch::row_bytes_of_a_thread / block_bytes, 3));
    room_.batch = std::clamp(blocks / 4, 1, arch::largest_row_batch);
    room_.held = blocks - room_.blocks();
    // Most rows are within a quarter of the mean. Holding them is worth fewer teams, down to four.
    const Index usual = (schedule.block_count / pattern.n - 1) * Index{5} / 4 + 2;
    if (4 * (usual + blocks) * block_bytes <= gpu.lean_scratch_bytes)
      room_.held = static_cast<int>(greater(room_.held, usual));
    // Registers let a GPU hold half of its threads at most.
    teams_ = greater(exec.concurrency() / threads_ / 2, 1);
    if (FactorInTurns<T, F, true>::index_bytes_of(pattern.block_size, room_) +
            room_.blocks() * block_bytes >
        gpu.lean_scratch_bytes) {
      teams_ = lesser(teams_, ceil_div(pattern.n, room_.blocks()));
      workspace_ =
          uninitialized_array<F, Home>(home, "tessera::pivots", teams_ * room_.blocks() * area);
    }
    if (eliminates)  // The counter of the turns follows them.
      finished_ = zeroed_array<int, Home>(home, "tessera::finished", Index{pattern.n} + 1);
  }

  template <class Exec>
  void run(const Exec& exec, const Factoring<T, F>& factoring) {
    if (!factoring.recipe.lower && invert_pivots(exec, factoring)) return;
    int* const counter = levels_.size() > 2 ? finished_.data() + factoring.pattern.n : nullptr;
    if (counter) Kokkos::deep_copy(home_, ArrayOn<int, Home>(counter, 1), 0);
    round_ = round_ % std::numeric_limits<int>::max() + 1;
    const BlockThreads spread{factoring.pattern.block_size, threads_};
    share_out(exec, levels_, counter, 1, teams_, [&](const Turns& turns) {
      with_constant<2>(workspace_.size() == 0, [&]<int InScratch>() {
        const FactorInTurns<T, F, InScratch != 0> kernel{
            factoring, spread, room_, turns, workspace_.data(), finished_.data(), round_};
        launch_lean_teams("tessera::factor", exec, {turns.teams, threads_, kernel.scratch_bytes()},
                          kernel);
      });
    });
  }

 private:
  /// False, with nothing done, if the blocks are too large.
  template <class Exec>
  static bool invert_pivots(const Exec& exec, const Factoring<T, F>& factoring) {
    using Kernel = InvertPivots<T, F>;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const int b = factoring.pattern.block_size;
    const auto wanted =
        static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(b, Kernel::cut.own_rows))));
    int blocks = arch::inverting_threads / wanted;
    while (blocks * Kernel::block_bytes(b) > gpu.lean_scratch_bytes) blocks /= 2;
    const int lanes = greater(wanted, gpu.warp_threads / greater(blocks, 1));
    if (blocks == 0 || lanes > arch::warp_lanes) return false;
    launch_lean_teams(
        "tessera::factor::pivots", exec,
        {ceil_div(factoring.pattern.n, blocks), lanes * blocks, blocks * Kernel::block_bytes(b)},
        Kernel{factoring, lanes, blocks});
    return true;
  }

  Home home_;
  int threads_ = 0;
  Index teams_ = 0;
  RowRoom room_{};
  std::vector<int> levels_;
  ArrayOn<F, Home> workspace_;
  ArrayOn<int, Home> finished_;
  int round_ = 0;
};

/// Launches the sweeps. Tests launch on an emulated GPU, with arrays from `Home`.
template <class Home, class T, class F>
class GpuRows {
  using Mailbox = arch::Mailbox<T>;

 public:
  static Pace pace(const Home& /*home*/, int /*block_size*/, Index /*blocks_in_a_row*/) {
    return {Pace::Levels::always};
  }

  template <class Exec>
  GpuRows(const Home& home, const Exec& exec, const Schedule<Home>& schedule, const Recipe& recipe)
      : home_(home),
        factoring_(home, exec, schedule, recipe),
        room_(schedule.pattern.block_size, schedule.block_count / greater(schedule.pattern.n, 1)) {
    const Index n = schedule.pattern.n;
    if (n == 0 || !recipe.lower) return;
    for (int upper = 0; upper <= int{recipe.upper}; ++upper)
      sweeps_[upper] = {home, schedule, upper != 0, room_.weight};
    // Turns are counted in an int, with room for each team to draw too many.
    vectors_at_once_ =
        std::clamp<Index>((1 << 30) / (schedule.block_count + n), 1, arch::sweep_vectors);
    counters_ = uninitialized_array<int, Home>(home, "tessera::counters", 2);
    mail_ = uninitialized_array<Mailbox, Home>(home, "tessera::mail",
                                               2 * n * schedule.pattern.block_size);
  }

  template <class Exec>
  void factor(const Exec& exec, const Schedule<Home>& /*schedule*/,
              const Factoring<T, F>& factoring) {
    factoring_.run(exec, factoring);
  }

  template <class Exec>
  void solve(const Exec& exec, const Schedule<Home>& /*schedule*/, RowSweep<T, F> sweep) const {
    if (sweeps_[0].size() == 0) return apply_pivots(exec, sweep, {});
    if (sweep.z.cols == 1) return solve_few(exec, sweep, mail_.data());
    const Index mailboxes = 2 * sweep.z.rows * lesser(sweep.z.cols, vectors_at_once_);
    with_queued_memory("apply", home_, mailboxes * Index{sizeof(Mailbox)}, [&](char* memory) {
      RowSweep<T, F> part = sweep;
      for (Index first = 0; first < sweep.z.cols; first += vectors_at_once_) {
        const Index count = lesser(sweep.z.cols - first, vectors_at_once_);
        part.r = sweep.r.columns(first, count);
        part.z = sweep.z.columns(first, count);
        solve_few(exec, part, reinterpret_cast<Mailbox*>(memory));
      }
    });
  }

 private:
  template <class Exec, class Kernel>
  static void launch(const char* label, const Exec& exec, const Kernel& kernel) {
    launch_lean_teams(label, exec, {kernel.turns.teams, kernel.threads, kernel.room.bytes}, kernel);
  }

  template <class Exec>
  void apply_pivots(const Exec& exec, const RowSweep<T, F>& sweep, const Post<T>& post) const {
    const ChunkRoom<T, F> room(sweep.pattern.block_size, 0);
    const Index chunks = ceil_div(sweep.pattern.n, room.weight);
    const Index count = chunks * sweep.z.cols;
    const Turns turns{nullptr, 0, count, static_cast<int>(lesser(count, 1 << 20))};
    launch("tessera::sweep::pivots", exec,
           ChunkProducts<T, F, true>{sweep, post, room, turns, nullptr, chunks, counters_.data()});
  }

  template <class Exec>
  void solve_few(const Exec& exec, RowSweep<T, F> sweep, Mailbox* mail) const {
    Mail<T> inputs{mail, sweep.z.rows};
    Mail<T> results{mail + sweep.z.rows * sweep.z.cols, sweep.z.rows};
    apply_pivots(exec, sweep, {{}, inputs, results});
    for (int upper = 0; upper < 2 && sweeps_[upper].size() > 0; ++upper) {
      const ChunkList<Home>& list = sweeps_[upper];
      sweep.backward = upper != 0;
      const bool is_last = sweep.backward || sweeps_[1].size() == 0;
      const Post<T> post{inputs, results, is_last ? Mail<T>{} : inputs};
      const Index in_a_level = ceil_div(list.size(), list.levels()) * sweep.z.cols;
      const Index teams =
          lesser<Index>(exec.concurrency() / arch::sweep_threads,
                        greater(arch::levels_in_flight * in_a_level, arch::fewest_sweeping_teams));
      share_out(exec, list.level_starts, counters_.data() + upper, sweep.z.cols, teams,
                [&](const Turns& turns) {
                  launch("tessera::sweep::rows", exec,
                         ChunkProducts<T, F, false>{sweep, post, room_, turns, list.cuts.data(),
                                                    list.size()});
                });
      std::swap(inputs, results);
    }
  }

  Home home_;
  GpuFactoring<Home, T, F> factoring_;
  ChunkRoom<T, F> room_;
  ChunkList<Home> sweeps_[2];
  Index vectors_at_once_ = 1;
  ArrayOn<int, Home> counters_;  ///< Of the two sweeps.
  ArrayOn<Mailbox, Home> mail_;  ///< For one vector.
};

}  // namespace tessera::detail::kernel
