#pragma once

#include "tessera/dense/gemm/blocked.hpp"
#include "tessera/dense/gemm/single.hpp"
#include "tessera/dense/gemv/single.hpp"
#include "tessera/dense/mixed/problem.hpp"
#include "tessera/exec/launch.hpp"

namespace tessera::detail::kernel {

/// Products of mixed sizes, in one launch: a GPU team or a call of the CPU's micro-kernels for
/// each.
template <class T>
struct MixedGemm {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = is_complex<T> ? 2 : 4;

  MixedProducts<T> problem;
  int threads = 1;

  template <class Exec>
  static void run(const Exec& exec, const MixedProducts<T>& problem, const Options& /*options*/) {
    if constexpr (is_gpu<Exec>) {
      constexpr Index entries_per_thread = 4;
      const int warp = arch::gpu_of(exec).warp_threads;
      const auto threads = static_cast<int>(
          min(max(problem.mean_entries / (entries_per_thread * warp), 1) * warp, max_threads));
      launch_raw_teams("tessera::gemm::mixed", exec, {problem.members, threads},
                       MixedGemm{problem, threads});
    } else {
      // Members are sorted by size, so threads take turns.
      const Index threads = min(Index{exec.concurrency()}, problem.members);
      launch_ranges("tessera::gemm::mixed", exec, threads, 1,
                    [problem, threads](Index thread, Index /*end*/) {
                      for (Index p = thread; p < problem.members; p += threads) {
                        const GemmProblem<T> product = problem.product(p);
                        if (!product.changes_nothing()) BlockedGemm<T>(product.for_kernels())(0, 1);
                      }
                    });
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const auto [alpha, a, conjugate_a, b, conjugate_b, beta, c] = problem.product(team.index);
    const TeamThreads<Team> workers(team, threads);
    const Op op_a = conjugate_a ? Op::conjugate : Op::none;
    if (problem.n) {
      single_gemm(workers, op_a, conjugate_b ? Op::conjugate : Op::none, alpha, a, b, beta, c);
    } else {
      single_gemv(workers, op_a, alpha, a, b, beta, c);
    }
  }
};

}  // namespace tessera::detail::kernel
