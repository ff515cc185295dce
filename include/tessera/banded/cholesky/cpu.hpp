#pragma once

#include "tessera/banded/cholesky/across_batch.hpp"
#include "tessera/exec/in_runs.hpp"

namespace tessera::detail::kernel {

struct CpuBand {
  template <class Exec, class T>
  static void run(const Exec& exec, const PbtrfProblem<T>& problem, const BandOptions& options) {
    if (!in_lanes(exec, problem, options)) EachMember::run(exec, problem);
  }

  template <class Exec, class T>
  static void run(const Exec& exec, const BandSweeps<T>& problem, const BandOptions& options) {
    if (problem.b.empty()) return;
    // A factor that is used just once is not worth a copy that leaves the cache.
    const Index copy_bytes = problem.ab.rows * problem.ab.n() * Index{sizeof(Pack<T>)};
    if (options.algorithm == BandAlgorithm::automatic && problem.b.cols == 1 &&
        problem.ab.in_runs() && copy_bytes > arch::band_copy_bytes && in_runs(exec, problem))
      return;
    if (!in_lanes(exec, problem, options)) EachMember::run(exec, problem);
  }

  template <class Exec, class T>
  static void run(const Exec& exec, const PbsvProblem<T>& problem, const BandOptions& options) {
    if (in_lanes(exec, problem, options)) return;
    EachMember::run(exec, problem.factoring());
    EachMember::run(exec, problem.solving());
  }

 private:
  /// False, with nothing done, if there is no workspace.
  template <class Exec, class T>
  static bool in_runs(const Exec& exec, const BandSweeps<T>& problem) {
    const auto solve = [problem](const SimdGroup<T>& group, const RunUnknowns<T>& x) {
      for (int pass = 0; pass < problem.sweep_count; ++pass) {
        const Sweep sweep = pass == 0 ? problem.first : problem.second;
        const MatrixRef<const T> lower = problem.ab.lower(group.first);
        const MatrixRef<const T> band = sweep.backward ? reversed_band(lower) : lower;
        const auto row = [&](Index j) { return sweep.backward ? band.cols - 1 - j : j; };
        const Index ahead = ceil_div(runs_ahead, band.rows) * band.col_stride;
        for (Index j = 0; j < band.cols; ++j) {
          x.update(row(j), band(0, j), ahead,
                   [&](const auto& own, const auto& diagonal, Index /*pack*/) {
                     return divided(sweep, own, diagonal);
                   });
          for (Index d = 1; d < min(band.rows, band.cols - j); ++d)
            x.subtract(row(j + d), band(d, j), sweep.conjugate, row(j), ahead);
        }
      }
    };
    const auto any = [](const SimdGroup<T>& /*group*/) { return true; };
    return solve_in_runs(exec, problem, problem.b, problem.ab.bytes(), any, solve);
  }

  /// False, with nothing done, if the problem should run in place.
  template <class Exec, class Problem>
  static bool in_lanes(const Exec& exec, const Problem& problem, const BandOptions& options) {
    using T = typename Problem::scalar_type;
    const Index count = problem.count();
    // Too few matrices to fill a vector: fill it with the right-hand sides of each.
    const bool across_vectors = count < Pack<T>::size && problem.vectors() > count;
    const Index members = across_vectors ? problem.vectors() : count;
    const Index operand_bytes =
        problem.ab.bytes() + count * problem.vectors() * problem.ab.n() * Index{sizeof(T)};
    if (options.algorithm == BandAlgorithm::textbook || count == 0 || members == 1 ||
        problem.ab.n() == 0) {
      return false;
    }
    const SimdLayout<T> whole = AcrossBatchBand(problem).layout();
    SimdLayout<T> of_matrix = whole;
    if constexpr (Problem::solves) {
      if (across_vectors) of_matrix = AcrossBatchBand(problem.solving().of_matrix(0)).layout();
    }
    const SimdDriver<T, Exec> driver(problem.routine, exec, operand_bytes, {whole, of_matrix});
    if (!driver.has_workspace()) return false;
    const auto launch = [&](const auto& part) {
      const AcrossBatchBand kernel(part);
      driver.run("tessera::band::across_batch", kernel.layout(), kernel);
    };
    if (!across_vectors) {
      launch(problem);
    } else if constexpr (Problem::solves) {
      if constexpr (Problem::factors) launch(problem.factoring());
      for (Index p = 0; p < count; ++p) launch(problem.solving().of_matrix(p));
    }
    return true;
  }
};

}  // namespace tessera::detail::kernel
