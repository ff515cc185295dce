#pragma once

#include "tessera/banded/lu/gpu_factor.hpp"
#include "tessera/banded/lu/gpu_solve.hpp"
#include "tessera/banded/lu/narrow.hpp"

namespace tessera::detail::kernel {

/// Takes a ring in scratch, unless the band is too odd for one.
struct GpuBandLu {
  template <class Exec, class T, class Pivot>
  static void run(const Exec& exec, const GbtrfProblem<T, Pivot>& problem, const Options& options) {
    const auto& a = problem.a.first;
    const int lanes = power_of_two(ceil_div(a.lower + a.upper, columns_of_a_lane));
    if (!launch<RingOfColumns<T, Pivot>>(exec, problem, lanes))
      return BandLu::run(exec, problem, options);
    if (problem.b.count >= 0) run(exec, problem.solving(), options);
  }

  template <class Exec, class T, class Pivot>
  static void run(const Exec& exec, const GbtrsProblem<T, Pivot>& problem, const Options& options) {
    const auto& [a, b] = std::pair(problem.a.first, problem.b);
    GbtrsProblem<T, Pivot> part = problem;
    for (Index first = 0; first < b.cols; first += arch::warp_lanes) {
      part.b = b.with(b.columns(first, count_before(b.cols, first, arch::warp_lanes)));
      const int sides = power_of_two(part.b.cols);
      const int lanes =
          power_of_two(Index{sides} * power_of_two(ceil_div(a.lower + a.upper, rows_of_a_lane)));
      if (!launch<RingOfSides<T, Pivot>>(exec, part, lanes)) BandLu::run(exec, part, options);
    }
  }

 private:
  static constexpr int columns_of_a_lane = 2;  ///< That it updates in a step of gbtrf.
  static constexpr int rows_of_a_lane = 4;     ///< The same in gbtrs.
  static constexpr int run_bytes = 64;         ///< Of memory, that interleaved members fill.
  static constexpr int tile_columns = 8;

  /// The least that is enough, or a whole warp.
  static int power_of_two(Index lanes) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(lesser(lanes, arch::warp_lanes))));
  }

  /// False, with nothing done, if the kernel does not suit.
  template <class Kernel, class Exec, class Problem>
  static bool launch(const Exec& exec, const Problem& problem, int lanes) {
    constexpr Index widest = 1024;  // That the kernels' arithmetic takes.
    const auto& a = problem.a.first;
    const bool interleaved = problem.a.stored.interleaved();
    if (problem.count() == 0 || a.rows != a.cols || a.rows == 0 || lesser(a.lower, a.upper) == 0 ||
        a.lower + a.upper > widest || !Kernel::suits(problem))
      return false;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const int run = run_bytes / sizeof(*problem.a.stored.data);
    BandCrew crew{{lanes, greater(arch::warp_lanes / lanes, interleaved ? run : 1)}, tile_columns};
    crew.members = std::clamp(crew.members, 1, Kernel::max_threads / lanes);
    while (true) {
      crew.lanes = greater(crew.lanes, gpu.warp_threads / crew.members);
      if (crew.lanes > arch::warp_lanes) return false;
      const Kernel kernel(problem, crew);
      if (const Index bytes = kernel.member_bytes() * crew.members;
          bytes <= gpu.lean_scratch_bytes) {
        launch_lean_teams("tessera::band_lu::ring", exec,
                          {ceil_div(problem.count(), crew.members), crew.threads(), bytes}, kernel);
        return true;
      }
      if (crew.tile == 1 && crew.members == 1) return false;
      (crew.members == 1 || (crew.tile > 2 && crew.members <= 4) ? crew.tile : crew.members) /= 2;
    }
  }
};

}  // namespace tessera::detail::kernel
