#pragma once

#include <limits>
#include <span>
#include <vector>

#include "harness/array.hpp"

/// Plain loops that make and inspect operands on the device. They share no code with the library.
namespace tessera::bench::device {

/// Fills a whole allocation. Real and imaginary parts are uniform in [-1, 1).
void fill_random(const Array& array, int seed);
void fill_zero(const Array& array);
/// Replaces each entry by its real part plus `shift`.
void shift_real_parts(const Array& array, double shift);
/// Converts between scalars and layouts.
void copy(const Array& from, const Array& to);
/// The same for the listed matrices of `from`.
void copy(const Array& from, std::span<const Index> matrices, const Array& to);

/// Copies the listed matrices back, one after the other, each by rows.
std::vector<Complex> gather(const Array& array, std::span<const Index> matrices);

/// The values of i - j for which entry (i, j) exists.
struct Diagonals {
  Index first = std::numeric_limits<int>::min();
  Index last = std::numeric_limits<int>::max();
};

/// y += alpha * a * x in double, for each matrix of the batch; x and y have one column.
void add_product(double alpha, const Array& a, const Array& x, const Array& y,
                 Diagonals diagonals = {});

/// y += alpha * x, where y is in double.
void add_vectors(double alpha, const Array& x, const Array& y);

/// Multiplies y, in double, by the Q that geqrf's results stand for.
void apply_reflectors(const Array& factors, const Array& taus, const Array& y);

/// y += alpha * op(a) * x, and row_sums += the sums of |op(a)|. Both are plain vectors of doubles.
void add_sparse_product(double alpha, Mode mode, const SparseMatrix& a, const Array& x,
                        const Array& y, double* row_sums);

/// Square matrices with `kd` diagonals on each side, and their factors as getrf or gbtrf leaves
/// them.
struct LuFactors {
  Array given;
  Array factors;
  Array pivots;
  int first_row;
  Index kd;
  bool banded;
};

/// The largest entry of A x - b, relative to P |L| |U| |x|. If b has no columns, P L U x stands for
/// it.
double largest_lu_residual(const LuFactors& lu, const Array& x, const Array& b);

/// The same matrix with block size 1, newly allocated.
SparseMatrix expand_blocks(const SparseMatrix& a);

/// The largest |v_i| / (base + slope * row_sums_i) over one-column matrices; a NaN gives infinity.
double largest_ratio(const Array& v, double base, double slope = 0,
                     const double* row_sums = nullptr);

}  // namespace tessera::bench::device
