#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBlas {

/// Y += alpha X, on the calling thread.
template <class Alpha, class XView, class YView>
KOKKOS_INLINE_FUNCTION void serial_axpy(Alpha alpha, const XView& X, const YView& Y) {
  using namespace tessera::detail::compat;
  const auto x = input(X);
  const auto y = ref(Y);
  if (!same_shape(x, y)) Kokkos::abort("KokkosBlas::serial_axpy: X and Y have different extents");
  for_each_entry(OneCaller{}, y, [&](auto i, auto j) { y(i, j) += alpha * x(i, j); });
}

}  // namespace KokkosBlas
