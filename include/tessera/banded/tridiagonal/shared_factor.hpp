#pragma once

#include "tessera/banded/partition/staged_lines.hpp"
#include "tessera/banded/tridiagonal/problem.hpp"

/// pttrs on a GPU where the whole batch shares L D L^H: its right-hand sides are lines like a
/// field's, which SPIKE solves in scratch.
namespace tessera::detail::kernel {

/// A source for StagedLines.
template <class T>
struct SharedLdl {
  static constexpr int width = 1;
  static constexpr const char* label = "tessera::tridiagonal::as_lines";
  static constexpr const char* label_of_spike = "tessera::tridiagonal::spike_as_lines";

  /// Each row holds its pivot and then its multiplier.
  struct Factors {
    static constexpr bool periodic = false;

    const T* rows;

    KOKKOS_FORCEINLINE_FUNCTION T multiplier(int j, int /*distance*/) const {
      return rows[2 * j + 1];
    }
    KOKKOS_FORCEINLINE_FUNCTION T upper(int j, int distance) const {
      return conj_if(true, multiplier(j, distance));
    }
    KOKKOS_FORCEINLINE_FUNCTION T scaled(int j, const T& value) const {
      const int pivot = 2 * j;
      return value / real_part(rows[pivot]);
    }
  };

  MatrixRef<const real_t<T>> d;
  MatrixRef<const T> e;
  bool conjugate;

  Index entries() const { return 2 * d.rows; }

  KOKKOS_FORCEINLINE_FUNCTION Factors copy(int rank, int threads, Index /*slab*/,
                                           T* scratch) const {
    for (Index j = rank; j < d.rows; j += threads) {
      scratch[2 * j] = d(j, 0);
      scratch[2 * j + 1] = j + 1 < d.rows ? conj_if(conjugate, e(j, 0)) : T{};
    }
    return {scratch};
  }

  /// False, with nothing done, if the problem does not suit.
  template <class Exec>
  static bool solve(const Exec& exec, const PttrsProblem<T>& problem) {
    constexpr Index longest = 1280;  // Beyond this, too few lines fit in scratch.
    return problem.d.is_shared() && problem.e.is_shared() && problem.b.rows <= longest &&
           StagedLines<T, SharedLdl>::run(exec,
                                          {problem.d[0], problem.e[0], problem.uplo == Uplo::upper},
                                          as_lines(problem.b));
  }
};

}  // namespace tessera::detail::kernel
