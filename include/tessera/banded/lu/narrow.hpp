#pragma once

#include "tessera/banded/lu/in_thread.hpp"
#include "tessera/banded/lu/problem.hpp"
#include "tessera/exec/batch.hpp"

/// Band LU for a few diagonals on each side: a thread for each matrix, which passes over it once.
namespace tessera::detail::kernel {

template <class Problem, int Width>
struct NarrowBands {
  Problem problem;
  const char* routine = problem.routine;

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return problem.count(); }
  KOKKOS_FORCEINLINE_FUNCTION void member(OneThread thread, Index p) const {
    run(thread, problem, p);
  }

 private:
  template <class T, class Pivot>
  KOKKOS_FORCEINLINE_FUNCTION static void run(OneThread /*thread*/,
                                              const GbtrfProblem<T, Pivot>& of, Index p) {
    const int info = of.info[p](0, 0) = factor_in_window<Width>(of.a[p], of.pivots[p]);
    if (info == 0) solve_in_window<Width>(StoredFactors<T, Pivot>{of.a[p], of.pivots[p]}, of.b[p]);
  }
  template <class T, class Pivot>
  KOKKOS_FORCEINLINE_FUNCTION static void run(OneThread thread, const GbtrsProblem<T, Pivot>& of,
                                              Index p) {
    const StoredFactors<const T, const Pivot> factors{of.a[p], of.pivots[p]};
    of.is_wanted(p) && factors.swaps_stay_in_band() ? solve_in_window<Width>(factors, of.b[p])
                                                    : solve_in_memory(thread, of, p);
  }
  /// In line, it would slow the window by a half.
  TESSERA_OUT_OF_LINE static void solve_in_memory(OneThread thread, const Problem& of, Index p) {
    of.member(thread, p);
  }
};

/// Takes the narrow kernels where they serve, and else the textbook's.
struct BandLu {
  template <class Problem>
  static bool takes_window(const Problem& problem) {
    bool narrow = is_narrow(problem.a.first);
    if constexpr (requires { problem.op; }) narrow &= problem.op == Op::none;
    return narrow;
  }

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    const auto& a = problem.a.first;
    if (!takes_window(problem)) return EachMember::run(exec, problem);
    with_window(max(a.lower, a.upper),
                [&]<int Width>() { EachMember::run(exec, NarrowBands<Problem, Width>{problem}); });
  }
};

}  // namespace tessera::detail::kernel
