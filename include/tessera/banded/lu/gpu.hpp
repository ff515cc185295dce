#pragma once

#include "tessera/banded/lu/gpu_factor.hpp"
#include "tessera/banded/lu/gpu_solve.hpp"
#include "tessera/banded/lu/narrow.hpp"
#include "tessera/banded/lu/tuning.hpp"

namespace tessera::detail::kernel {

/// Takes a ring in scratch, unless a thread for each matrix does better or the band is too odd.
struct GpuBandLu {
  template <class Exec, class T, class Pivot>
  static void run(const Exec& exec, const GbtrfProblem<T, Pivot>& problem, const Options& options) {
    if (!launch<RingOfColumns<T, Pivot>>(exec, problem, 0))
      return BandLu::run(exec, problem, options);
    if (problem.b.count >= 0) run(exec, problem.solving(), options);
  }

  template <class Exec, class T, class Pivot>
  static void run(const Exec& exec, const GbtrsProblem<T, Pivot>& problem, const Options& options) {
    const BatchRef<T>& b = problem.b;
    GbtrsProblem<T, Pivot> part = problem;
    for (Index first = 0; first < b.cols; first += arch::warp_lanes) {
      part.b = b.with(b.columns(first, count_before(b.cols, first, arch::warp_lanes)));
      if (!launch<RingOfSides<T, Pivot>>(exec, part, part.b.cols)) BandLu::run(exec, part, options);
    }
  }

 private:
  /// The least that is enough, or a whole warp.
  static int power_of_two(Index lanes) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(lesser(lanes, arch::warp_lanes))));
  }

  /// False, with nothing done, if the kernel does not suit. A factorization has no `sides`.
  template <class Kernel, class Exec, class Problem>
  static bool launch(const Exec& exec, const Problem& problem, Index sides) {
    constexpr Index widest = 1024;  // That the kernels' arithmetic takes.
    const auto& a = problem.a.first;
    const Index diagonals = a.lower + a.upper;
    const bool interleaved = problem.a.stored.interleaved();
    if (problem.count() == 0 || a.rows != a.cols || a.rows == 0 || lesser(a.lower, a.upper) == 0 ||
        diagonals > widest || !Kernel::suits(problem) ||
        (interleaved && sides <= 1 && BandLu::takes_window(problem)))
      return false;
    const arch::Gpu gpu = arch::gpu_of(exec);
    const arch::BandTeam team = arch::band_team(sides == 0, interleaved, diagonals);
    const int lanes = power_of_two(Index{power_of_two(sides)} *
                                   power_of_two(ceil_div(diagonals, team.diagonals_of_a_lane)));
    const int run = arch::band_run_bytes / sizeof(*problem.a.stored.data);
    BandCrew crew{{lanes, greater(team.threads / lanes, interleaved ? run : 1)}, team.tile};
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
