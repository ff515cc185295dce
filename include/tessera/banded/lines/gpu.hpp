#pragma once

#include "tessera/banded/lines/single.hpp"
#include "tessera/banded/partition/staged_lines.hpp"

namespace tessera::detail::kernel {

/// A source for StagedLines. With a width of 0 the factors may be of any, and may swap rows.
template <class T, int Width>
struct CopiedFactors {
  static constexpr int width = Width;
  static constexpr const char* label = "tessera::lines::staged";
  static constexpr const char* label_of_spike = "tessera::lines::spike";

  LineFactors<T> given;

  Index entries() const {
    return given.step_entries() +
           (Width > 0 ? 0 : ceil_div(given.n * Index{sizeof(int)}, sizeof(T)));
  }

  KOKKOS_FORCEINLINE_FUNCTION LineFactors<T> copy(int rank, int threads, Index /*slab*/,
                                                  T* scratch) const {
    const auto copied = [&]<class Entry>(const Entry* from, Index count, void* to) {
      for (int e = rank; e < count; e += threads)
        arch::start_copy(static_cast<Entry*>(to) + e, from + e, true);
      return static_cast<Entry*>(to);
    };
    LineFactors<T> factors = Width > 0 ? given.with_width(Width) : given;
    factors.steps = copied(given.steps, given.step_entries(), scratch);
    if (Width == 0) factors.swaps = copied(given.swaps, given.n, scratch + given.step_entries());
    return factors;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void solve(const LineFactors<T>& factors,
                                                const MatrixRef<T, int>& line) {
    solve_line(factors, line, [] {});
  }
};

struct GpuLines {
  template <class Exec, class T>
  static void run(const Exec& exec, const LineProblem<T>& problem, const Options& /*options*/) {
    if (problem.field.empty() || problem.field.members() == 0) return;
    const auto solve = [&]<int Width>() {
      if (!StagedLines<T, CopiedFactors<T, Width>>::run(exec, {problem.factors}, problem.field))
        EachMember::run(exec, LinesInPlace<T>{problem});
    };
    if (problem.factors.swaps_rows || problem.factors.width > widest_window)
      return solve.template operator()<0>();
    with_window(problem.factors.width, solve);
  }
};

}  // namespace tessera::detail::kernel
