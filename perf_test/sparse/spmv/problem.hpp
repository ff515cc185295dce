#pragma once

#include <vector>

#include "harness/array.hpp"
#include "harness/check.hpp"
#include "sparse/spmv/pattern.hpp"

namespace tessera::bench {

struct HostMatrix {
  Pattern pattern;
  Index block_size = 1;
  /// Row-major blocks, real and imaginary parts side by side if complex. Empty means random.
  std::vector<double> values;
  bool is_complex = false;
};

/// A Matrix Market file's contents, in double precision.
struct MatrixFile {
  bool is_complex = false;
  Index rows = 0;
  Index cols = 0;
  double text_bytes = 0;
  double matrix_bytes = 0;
  /// Takes a multiple of the block size that it was read with, or library::detected_block_size.
  std::function<HostMatrix(Index block_size)> in_blocks;
};

SparseMatrix to_device(const HostMatrix& matrix, ScalarType type, Layout block_layout);

/// op(a), newly allocated, for an op that transposes.
SparseMatrix stored_as(Mode op, const SparseMatrix& a);

/// Returns `a` with row-major blocks or not. The copy that takes is made once, on first use.
using InBlockOrder = std::function<SparseMatrix(bool row_major)>;
InBlockOrder in_either_block_order(const SparseMatrix& a);

/// y = alpha * op(a) * x + beta * y, where x and y are batches of one matrix.
struct SpmvProblem {
  Mode op;
  double alpha = 1;
  double beta = 0;
  SparseMatrix a;
  Array x;
  Array y;

  bool has_row_major_vectors() const { return y.row_stride != 1; }
};

/// Fills x and y and works out what the result must be.
Check prepare(const SpmvProblem& problem, const Pattern& pattern);

}  // namespace tessera::bench
