#pragma once

#include "tessera/banded/lu/narrow.hpp"
#include "tessera/banded/lu/packed.hpp"
#include "tessera/exec/deinterleave.hpp"
#include "tessera/exec/in_runs.hpp"

namespace tessera::detail::kernel {

/// gbtrf and gbsv.
struct CpuGbtrf {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    if (in_lanes(exec, problem)) return;
    const auto on_copies = [problem](const auto& ab, const auto& pivots, const auto& info,
                                     const auto& b) {
      factor_all(Problem{problem.routine, problem.a.in(ab), pivots, info, b}, 0, info.count);
    };
    // A step works down columns, whose entries a row-major band keeps a whole row apart.
    const bool by_columns =
        problem.a.stored.row_stride != 1 && problem.a.first.below(0) > widest_window;
    if (run_deinterleaved(problem.routine, exec, problem.count(), on_copies, by_columns,
                          problem.a.used(), problem.pivots, problem.info, problem.b))
      return;
    launch_ranges("tessera::lu::factor", exec, problem.count(), 1,
                  [problem](Index begin, Index end) { factor_all(problem, begin, end); });
  }

 private:
  /// False, with nothing done, if the problem does not suit.
  template <class Exec, class Problem>
  static bool in_lanes(const Exec& exec, const Problem& problem) {
    if (!BandLu::takes_window(problem)) return false;
    const PackedBands packed(problem);
    const auto run =
        [packed, width = max(problem.a.first.lower, problem.a.first.upper)](const auto& group) {
          with_window(width, [&]<int Width>() { packed.template run<Width>(group); });
        };
    // It pays if the workspace is small, and half of all the threads' lanes have a matrix.
    const Index least = max(Index{exec.concurrency()} * packed.lanes / 2, 2);
    return run_in_simd_groups(problem.routine, "tessera::lu::packed", exec, packed.layout(), 0, run,
                              least);
  }

  template <class Problem>
  [[gnu::noinline]] static void factor_all(const Problem& problem, Index begin, Index end) {
    const auto each = [&](const auto& job) {
      for (Index p = begin; p < end; ++p) job.member(OneThread{}, p);
    };
    if (!BandLu::takes_window(problem)) return each(problem);
    with_window(max(problem.a.first.lower, problem.a.first.upper),
                [&]<int Width>() { each(NarrowBands<Problem, Width>{problem}); });
  }
};

/// Solves a few systems in step, to hide each one's chain of dependent steps.
struct CpuGbtrs {
  static constexpr int systems = 3;  // More at once would meet in the same sets of the cache.

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    if (in_runs(exec, problem)) return;
    const auto on_copies = [problem](const auto& ab, const auto& pivots, const auto& b) {
      solve_all(Problem{problem.op, problem.a.in(ab), pivots, b}, 0, b.count);
    };
    if (run_deinterleaved(problem.routine, exec, problem.count(), on_copies, false,
                          problem.a.used(), problem.pivots, problem.b))
      return;
    launch_ranges("tessera::lu::solve", exec, problem.count(), systems,
                  [problem](Index begin, Index end) { solve_all(problem, begin, end); });
  }

 private:
  /// False, with nothing done, if the problem does not suit.
  template <class Exec, class T, class Pivot>
  static bool in_runs(const Exec& exec, const GbtrsProblem<T, Pivot>& problem) {
    if (!problem.a.stored.in_runs() || transposes(problem.op) || problem.b.empty()) return false;
    const auto suits = [problem](const SimdGroup<T>& group) {
      bool all = true;
      for (Index j = 0; j < problem.b.rows; ++j) {
        for (Index p = group.first; p < group.first + group.present; ++p)
          all &= static_cast<std::uint64_t>(problem.pivots[p](j, 0)) <
                 static_cast<std::uint64_t>(problem.b.rows);
      }
      return all;
    };
    const auto solve = [problem](const SimdGroup<T>& group, const RunUnknowns<T>& x) {
      const LuMatrix<const T> a = problem.a[group.first];
      const bool conjugate = conjugates(problem.op);
      const Index ahead = ceil_div(runs_ahead, a.lower + 1) * (a.row_stride + a.col_stride);
      for (Index j = 0; j < a.cols; ++j) {
        for (Index q = 0; q < group.present; ++q)
          x.swap(q, j, static_cast<Index>(problem.pivots[group.first + q](j, 0)));
        for (Index i = j + 1; i <= j + a.below(j); ++i) x.subtract(i, a(i, j), conjugate, j, ahead);
      }
      for (Index j = a.cols - 1; j >= 0; --j) {
        x.update(j, a(j, j), -ahead, [&](const auto& own, const auto& pivot, Index /*pack*/) {
          return own / conj_if(conjugate, pivot);
        });
        for (Index i = j - 1; i >= a.top(j); --i) x.subtract(i, a(i, j), conjugate, j, -ahead);
      }
    };
    return solve_in_runs(exec, problem, problem.b, problem.a.stored.bytes(), suits, solve);
  }

  template <class Problem>
  static void solve_all(const Problem& problem, Index begin, Index end) {
    for (Index p = begin; p < end; p += systems) solve(problem, p, min(p + systems, end));
  }

  template <class T, class Pivot>
  static void solve(const GbtrsProblem<T, Pivot>& problem, Index p, Index end) {
    [[maybe_unused]] const auto& [op, a, pivots, b, no_info] = problem;
    bool together = end - p == systems;
    for (Index q = p; together && q < end; ++q) together = are_rows(pivots[q], b.rows, b.rows);
    if (!together) {
      for (Index q = p; q < end; ++q) problem.member(OneThread{}, q);
      return;
    }
    // The rows of a small band are too short and too many for a CPU's own prefetcher.
    arch::PrefetchStream next_a = prefetch_after(a.stored, p, systems);
    arch::PrefetchStream next_b = prefetch_after(b, p, systems);
    const Index a_bytes = ceil_div(next_a.bytes_left, max(2 * b.rows, 1));
    LuSystems<T, Pivot, systems>{
        a[p], pivots[p], b[p], a.stored.batch_stride, pivots.batch_stride, b.batch_stride}
        .solve(op, [&]() __attribute__((always_inline)) {
          next_a.advance(a_bytes);
          next_b.advance(systems * sizeof(T) / 2);
        });
  }
};

}  // namespace tessera::detail::kernel
