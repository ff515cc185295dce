#pragma once

#include "tessera/sparse/matrix/bsr_matrix.hpp"

namespace tessera {
namespace detail {

template <class Matrix>
using SharedMatrix = BsrMatrix<typename decltype(Matrix::values)::value_type,
                               scalar_of<decltype(std::declval<Matrix>().graph.entries)>,
                               scalar_of<decltype(std::declval<Matrix>().graph.row_map)>,
                               typename decltype(Matrix::values)::memory_space>;

}  // namespace detail

/// The arrays of Kokkos Kernels' CrsMatrix or BsrMatrix, with no copy. It needs only
/// `graph.row_map`, `graph.entries`, `values`, `numRows()`, `numCols()` and, for blocks,
/// `blockDim()`.
template <class Matrix>
detail::SharedMatrix<Matrix> from_kokkos_kernels(const Matrix& A) {
  using Native = detail::SharedMatrix<Matrix>;
  std::int64_t block_size = 1;
  if constexpr (requires { A.blockDim(); }) block_size = A.blockDim();
  typename Native::row_offsets_type offsets = A.graph.row_map;
  if (offsets.extent(0) == 0) offsets = Native().row_offsets();
  const std::size_t count = A.graph.entries.extent(0) * block_size * block_size;
  // Clients may leave spare room after the values.
  const std::pair<std::size_t, std::size_t> used(0, std::min(count, A.values.extent(0)));
  return {A.numRows(), A.numCols(),     block_size,
          offsets,     A.graph.entries, Kokkos::subview(A.values, used)};
}

}  // namespace tessera
