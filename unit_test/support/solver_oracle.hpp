#pragma once

#include "support/dense.hpp"

// Test matrices for the dense solvers, and LAPACK's factors of them.
namespace kernel_tests {

struct Factors {
  Dense matrix;
  std::vector<Exact> steps{};  ///< Pivots from zero, or taus.
};

/// Multiplies a from the left by I - tau v v'.
inline void reflect(Dense& a, const Exact& tau, const Dense& v) {
  a = a - v * (tau * (v.adjoint() * a));
}

/// Its singular values fall evenly, on a logarithmic scale, from 1 to 1 / condition.
inline Dense graded_matrix(const Kind& kind, Index m, Index n, long double condition,
                           bool hermitian, Random& random) {
  const auto steps = static_cast<long double>(std::max<Index>(std::min(m, n) - 1, 1));
  Dense a = Dense::of(m, n, [&](Index i, Index j) {
    return Exact{i == j ? std::pow(condition, -static_cast<long double>(i) / steps) : 0};
  });
  for (int round = 0; round < 3 && m * n > 0; ++round) {
    Dense v{0, 1};
    for (int side = 0; side < 2; ++side) {
      if (side == 0 || !hermitian)
        v = Dense::of(a.rows, 1, [&](Index, Index) { return random.value(kind); });
      reflect(a, {2 / (v.adjoint() * v)(0, 0).re}, v);
      a = a.adjoint();
    }
  }
  return Dense::of(m, n, [&](Index i, Index j) {
    return !hermitian || i > j ? a(i, j) : i == j ? Exact{a(i, i).re} : a(j, i).conjugated();
  });
}

inline Dense upper_part(const Dense& a, Index rows) {
  return Dense::of(rows, a.cols, [&](Index i, Index j) { return i <= j ? a(i, j) : Exact{}; });
}

/// The square Q that geqrf's results stand for.
inline Dense q_of(const Factors& qr) {
  Dense q = Dense::identity(qr.matrix.rows);
  for (Index k = std::ssize(qr.steps) - 1; k >= 0; --k) {
    reflect(q, qr.steps[k], Dense::of(q.rows, 1, [&](Index i, Index) {
              return i > k ? qr.matrix(i, k) : Exact{i == k ? 1.0L : 0};
            }));
  }
  return q;
}

/// factor(entries, m, n, leading dimension) works in place.
template <class Factor>
Dense by_lapack(const Dense& a, const Factor& factor) {
  LapackArray array(a);
  factor(array.raw(), static_cast<int>(a.rows), static_cast<int>(a.cols),
         static_cast<int>(std::max<Index>(a.rows, 1)));
  return Dense::of(a.rows, a.cols, [&](Index i, Index j) { return array[i + j * a.rows]; });
}

inline Factors lapack_lu(const Dense& a) {
  std::vector<int> pivots(a.rows + 1);
  Factors lu{by_lapack(a, [&](auto* entries, int m, int n, int ld) {
    LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, m, n, entries, ld, pivots.data());
  })};
  for (Index k = 0; k < std::min(a.rows, a.cols); ++k) lu.steps.push_back({pivots[k] - 1.0L});
  return lu;
}

/// LAPACK swaps no rows of a matrix whose diagonal dominates.
inline Factors unpivoted_lu(const Dense& a) { return {lapack_lu(a).matrix}; }

inline Factors lapack_cholesky(const Dense& a, Uplo uplo) {
  return {by_lapack(a, [&](auto* entries, int /*m*/, int n, int ld) {
    LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, uplo == Uplo::lower ? 'L' : 'U', n, entries, ld);
  })};
}

inline Factors lapack_qr(const Dense& a) {
  LapackArray taus(Dense{a.cols, 1});
  Factors qr{by_lapack(a, [&](auto* entries, int m, int n, int ld) {
    LAPACKE_zgeqrf(LAPACK_COL_MAJOR, m, n, entries, ld, taus.raw());
  })};
  for (Index k = 0; k < std::min(a.rows, a.cols); ++k) qr.steps.push_back(taus[k]);
  return qr;
}

}  // namespace kernel_tests
