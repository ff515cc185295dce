#pragma once

#include <algorithm>
#include <cmath>

#include "KokkosSparse_CrsMatrix.hpp"
#include "tessera/sparse/matrix/detect_block_size.hpp"

namespace KokkosSparse::Impl {

template <class Crs>
std::size_t detect_block_size(const Crs& crs) {
  namespace compat = tessera::detail::compat;
  // No full block has more entries than the matrix.
  const auto largest = static_cast<int>(std::clamp(std::sqrt(1.0 * crs.nnz()), 1.0, 46340.0));
  return compat::with_runtime_errors([&] {
    return tessera::detect_block_size(typename Crs::execution_space(),
                                      tessera::from_kokkos_kernels(crs), 1.0, largest);
  });
}

}  // namespace KokkosSparse::Impl
