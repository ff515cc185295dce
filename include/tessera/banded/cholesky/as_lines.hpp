#pragma once

#include "tessera/banded/cholesky/problem.hpp"
#include "tessera/banded/cholesky/tuning.hpp"
#include "tessera/banded/partition/staged_lines.hpp"

/// pbtrs on a GPU where many right-hand sides share a narrow factor: they are lines like a field's,
/// which SPIKE solves in scratch. That does the arithmetic twice or more, so at kd = 3 and 4 the
/// bandwidth of shared memory limits it.
namespace tessera::detail::kernel {

/// L = M D, where M has a unit diagonal. Each column holds 1 / D and then M's entries.
template <class T, int Width>
struct UnitFactor {
  static constexpr bool periodic = false;

  const T* columns;

  KOKKOS_FORCEINLINE_FUNCTION T multiplier(int j, int d) const {
    return columns[j * (Width + 1) + d];
  }
  KOKKOS_FORCEINLINE_FUNCTION T upper(int j, int d) const {
    return conj_if(true, multiplier(j, d));
  }
  /// Twice, since the square might leave the range.
  KOKKOS_FORCEINLINE_FUNCTION T scaled(int j, const T& value) const {
    return value * real_part(multiplier(j, 0)) * real_part(multiplier(j, 0));
  }
};

/// A source for StagedLines, with a factor for each slab.
template <class T, int Width>
struct NarrowFactors {
  static constexpr int width = Width;
  static constexpr const char* label = "tessera::band::as_lines";
  static constexpr const char* label_of_spike = "tessera::band::spike_as_lines";

  BatchRef<const T> bands;
  bool conjugate;

  Index entries() const { return bands.cols * (Width + 1); }

  KOKKOS_FORCEINLINE_FUNCTION UnitFactor<T, Width> copy(int rank, int threads, Index slab,
                                                        T* scratch) const {
    const MatrixRef<const T> band = bands[slab];
    const auto n = static_cast<int>(band.cols);
    for (int j = rank; j < n; j += threads) {
      T column[Width + 1];
      unrolled<Width + 1>([&](auto d) { column[d] = j + d < n ? band(d, j) : T{}; });
      const real_t<T> reciprocal = 1 / real_part(column[0]);
      unrolled<Width + 1>([&](auto d) {
        scratch[j * (Width + 1) + d] =
            d == 0 ? T(reciprocal) : conj_if(conjugate, column[d]) * reciprocal;
      });
    }
    return {scratch};
  }
};

/// False, with nothing done, if the problem does not suit.
template <class Exec, class T>
bool solve_as_lines(const Exec& exec, const BandSweeps<T>& problem) {
  constexpr int widest = 4;
  const BatchRef<T>& b = problem.b;
  const bool by_matrix = b.cols >= arch::many_rhs && !b.interleaved();
  if (problem.sweep_count < 2 || problem.ab.kd() == 0 || problem.ab.kd() > widest ||
      (problem.ab.batch_stride != 0 && !by_matrix))
    return false;
  if (by_matrix && b.rows < arch::line_rows_of_a_diagonal * problem.ab.kd()) return false;

  const Lines<T> lines =
      by_matrix
          ? Lines<T>{{b.columns(0, 1), b.cols, b.col_stride}, {b.count, 1, 1, 1}, {b.batch_stride}}
          : as_lines(b);
  bool done = false;
  with_constant<widest>(static_cast<int>(problem.ab.kd()) - 1, [&]<int Less>() {
    done = StagedLines<T, NarrowFactors<T, Less + 1>>::run(
        exec, {problem.ab.all_lower(), problem.first.conjugate}, lines);
  });
  return done;
}

}  // namespace tessera::detail::kernel
