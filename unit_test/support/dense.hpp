#pragma once

#include <lapacke.h>

#include <numeric>
#include <vector>

#include "support/array.hpp"
#include "support/band_oracle.hpp"

namespace kernel_tests {

/// A small matrix for the oracles of the LU and tridiagonal routines.
struct Dense {
  Index rows = 0;
  Index cols = 0;
  std::vector<Exact> entries = std::vector<Exact>(rows * cols);

  Exact& operator()(Index i, Index j) { return entries[i + j * rows]; }
  const Exact& operator()(Index i, Index j) const { return entries[i + j * rows]; }

  template <class Visitor>
  void for_each(const Visitor& visit) const {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) visit(i, j);
    }
  }

  Dense under(Op op) const {
    Dense result = is_transposed(op) ? Dense{cols, rows} : Dense{rows, cols};
    for_each([&](Index i, Index j) {
      (is_transposed(op) ? result(j, i) : result(i, j)) =
          (*this)(i, j).conjugated(is_conjugated(op));
    });
    return result;
  }

  static Dense identity(Index n) {
    Dense result{n, n};
    for (Index i = 0; i < n; ++i) result(i, i) = {1};
    return result;
  }

  /// The matrix of entry(i, j).
  template <class Entry>
  static Dense of(Index rows, Index cols, const Entry& entry) {
    Dense result{rows, cols};
    result.for_each([&](Index i, Index j) { result(i, j) = entry(i, j); });
    return result;
  }

  friend Dense operator*(const Dense& a, const Dense& b) {
    return of(a.rows, b.cols, [&](Index i, Index j) {
      Exact sum;
      for (Index k = 0; k < a.cols; ++k) sum = sum + a(i, k) * b(k, j);
      return sum;
    });
  }
  friend Dense operator*(const Exact& factor, const Dense& a) {
    return of(a.rows, a.cols, [&](Index i, Index j) { return factor * a(i, j); });
  }
  friend Dense operator-(const Dense& a, const Dense& b) {
    return of(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) - b(i, j); });
  }
  Dense adjoint() const { return under(Op::conjugate_transpose); }

  long double one_norm() const {
    std::vector<long double> sums(cols + 1);
    for_each([&](Index i, Index j) { sums[j] += (*this)(i, j).modulus(); });
    // std::max would drop a NaN.
    return std::accumulate(sums.begin(), sums.end(), 0.0L, [](long double most, long double sum) {
      return std::isnan(most) || most > sum ? most : sum;
    });
  }
};

/// LAPACK's residual ratio for each right-hand side of member p, which b has received.
inline AssertionResult solves(const Dense& a, const Array& b, Index p) {
  for (Index k = 0; k < b.extent(2) && a.rows > 0; ++k) {
    Dense x{a.rows, 1};
    Dense residual{a.rows, 1};
    for (Index i = 0; i < a.rows; ++i) {
      x(i, 0) = b.received({p, i, k});
      residual(i, 0) = b.sent({p, i, k});
    }
    a.for_each([&](Index i, Index j) { residual(i, 0) = residual(i, 0) - a(i, j) * x(j, 0); });
    const long double ratio =
        residual.one_norm() / (a.one_norm() * x.one_norm() * b.kind().unit_roundoff());
    if (!(ratio < largest_ratio)) {
      return AssertionFailure() << "member " << p << " has the residual ratio " << ratio;
    }
  }
  return AssertionSuccess();
}

/// The same entries as LAPACK's double complex routines take them. One is spare, for empty sizes.
struct LapackArray {
  explicit LapackArray(const Dense& dense) : entries(dense.entries.size() + 1) {
    std::ranges::transform(dense.entries, entries.begin(), &Exact::as<Kokkos::complex<double>>);
  }

  lapack_complex_double* raw() { return reinterpret_cast<lapack_complex_double*>(entries.data()); }
  Exact operator[](Index place) const { return {entries[place].real(), entries[place].imag()}; }

  std::vector<Kokkos::complex<double>> entries;
};

}  // namespace kernel_tests
