#pragma once

#include "tessera/banded/cholesky/band_refs.hpp"
#include "tessera/banded/cholesky/in_thread.hpp"
#include "tessera/banded/cholesky/in_warps.hpp"
#include "tessera/banded/cholesky/pivot.hpp"
#include "tessera/exec/workers.hpp"

/// Band Cholesky, A = L L^H, with the results of LAPACK's pbtf2; and substitution, as in BLAS's
/// tbsv:
///
///   L_jj = sqrt(A_jj - sum_k |L_jk|^2),   L_ij = (A_ij - sum_k L_ik conj(L_jk)) / L_jj,
///
/// with i - kd <= k < j. These loops work in place on one matrix, for one thread or a team.
namespace tessera::detail::kernel {

/// Entry (d, j) of a band, less what the finished columns before j contribute to it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T reduced_entry(const MatrixRef<T>& band, Index d, Index j) {
  T sum = band(d, j);
  const T* row = &band(0, j);
  const Index below = d * band.row_stride;
  for (auto k = static_cast<int>(min(band.rows - 1 - d, j)); k > 0; --k) {
    row += band.row_stride - band.col_stride;
    sum = multiply_add(row[below], -conj_if(true, *row), sum);
  }
  return sum;
}

/// Overwrites a lower band with its Cholesky factor, and returns LAPACK's info. It is left-looking
/// and every worker finds the pivot for itself, so a column takes one barrier.
template <AnyWorkers Workers, class T>
KOKKOS_INLINE_FUNCTION int factor_band(const Workers& workers, const MatrixRef<T>& band) {
  Index j = 0;
  for (; j < band.cols; ++j) {
    const real_t<T> pivot = real_part(reduced_entry(band, 0, j));
    if (!is_positive(pivot)) break;
    const Root<real_t<T>> root = root_of(pivot);
    workers.for_each(min(band.rows, band.cols - j) - 1, [&](Index d) {
      band(d + 1, j) = reduced_entry(band, d + 1, j) * root.reciprocal;
    });
    workers.barrier();
    workers.for_each(1, [&](Index /*one*/) { band(0, j) = root.value; });  // Nobody reads it again.
  }
  workers.barrier();
  return j < band.cols ? static_cast<int>(j + 1) : 0;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION int factor_band(const OneThread& /*thread*/, const MatrixRef<T>& band) {
  return factor_band_alone(band);
}

/// Overwrites b with the solution of one triangular system.
template <AnyWorkers Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION void substitute(const Workers& workers, const Sweep& sweep,
                                            MatrixRef<const T> band, MatrixRef<T> b) {
  if (b.rows == 0 || b.cols == 0) return;
  if (sweep.backward) {
    band = reversed_band(band);
    b = b.upside_down();
  }
  if constexpr (std::same_as<Workers, OneThread>) {
    substitute_alone(sweep, band, b);
  } else {
    for (Index j = 0; j < band.cols; ++j) {
      workers.for_each(b.cols, [&](Index k) { b(j, k) = divided(sweep, b(j, k), band(0, j)); });
      workers.barrier();
      workers.for_each_in_grid(min(band.rows, band.cols - j) - 1, b.cols, [&](Index d, Index k) {
        T& entry = b(j + 1 + d, k);
        entry = multiply_add(conj_if(sweep.conjugate, band(1 + d, j)), -b(j, k), entry);
      });
      workers.barrier();
    }
  }
}

/// 0, or minus the position of the argument whose extents do not fit.
template <class Band>
KOKKOS_FORCEINLINE_FUNCTION int extent_status(const Band& ab, Index vector_rows) {
  if (ab.rows == 0 && ab.cols > 0) return -1;
  return vector_rows == ab.cols ? 0 : -2;
}

template <AnyWorkers Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_pbtrf(const Workers& workers, Uplo uplo,
                                             const MatrixRef<T>& ab) {
  if (const int status = extent_status(ab, ab.cols)) return status;
  if (!fits<int>(ab.cols)) return -1;
  if constexpr (!is_complex<T> && !std::same_as<Workers, OneThread> && arch::has_fp64_mma) {
    const arch::Warps warps = arch::warps_of_team();
    if (warps.count > 0 && fits<int>(2 * (ab.cols | ab.row_stride | ab.col_stride)))
      return factor_band_in_warps(warps, lower_band(uplo, ab));
  }
  return factor_band(workers, lower_band(uplo, ab));
}

template <AnyWorkers Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_tbsv(const Workers& workers, Uplo uplo, const Sweep& sweep,
                                            const MatrixRef<const T>& ab, const MatrixRef<T>& b) {
  if (const int status = extent_status(ab, b.rows)) return status;
  substitute(workers, sweep, lower_band(uplo, ab), b);
  return 0;
}

template <AnyWorkers Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_pbtrs(const Workers& workers, Uplo uplo,
                                             const MatrixRef<const T>& ab, const MatrixRef<T>& b) {
  if (const int status = single_tbsv(workers, uplo, cholesky_sweep(uplo, false), ab, b))
    return status;
  return single_tbsv(workers, uplo, cholesky_sweep(uplo, true), ab, b);
}

template <AnyWorkers Workers, class T>
KOKKOS_FORCEINLINE_FUNCTION int single_pbsv(const Workers& workers, Uplo uplo,
                                            const MatrixRef<T>& ab, const MatrixRef<T>& b) {
  if (const int status = extent_status(ab, b.rows)) return status;
  if (const int info = single_pbtrf(workers, uplo, ab)) return info;
  return single_pbtrs(workers, uplo, ab.as_const(), b);
}

}  // namespace tessera::detail::kernel
