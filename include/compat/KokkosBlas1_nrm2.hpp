#pragma once

#include "tessera_compat/entrywise.hpp"
#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas {

TESSERA_COMPAT_REDUCTION(nrm2, TwoNorm)

/// The 2-norm of a vector, on the calling thread. Its squares are not scaled.
template <class XView>
KOKKOS_INLINE_FUNCTION auto serial_nrm2(const XView& x) {
  return tessera::detail::compat::column_norm(tessera::detail::compat::input(x), 0);
}

/// The same for each column.
template <class XView, class RView>
KOKKOS_INLINE_FUNCTION int serial_nrm2(const XView& X, const RView& R) {
  using namespace tessera::detail::compat;
  const auto x = input(X);
  const auto norms = ref(R);
  if (norms.rows < x.cols) return reported("serial_nrm2", -2);
  for (std::int64_t j = 0; j < x.cols; ++j) norms(j, 0) = column_norm(x, j);
  return 0;
}

}  // namespace KokkosBlas
