#pragma once

#include "tessera_compat/vector_updates.hpp"

namespace KokkosBlas {

/// Sets every entry. It does not wait.
template <tessera::ExecutionSpace Exec, class XView>
void fill(const Exec& exec, const XView& X, const typename XView::non_const_value_type& value) {
  using namespace tessera::detail::compat;
  if constexpr (tessera::ViewOfRank<XView, 1, 2>) {
    using T = element_of<XView>;
    Update<T, T, T, T>{ref(X), {value}, {}, {}}.launch("tessera::blas::fill", exec);
  } else {
    Kokkos::deep_copy(exec, X, value);
  }
}

template <class XView>
void fill(const XView& X, const typename XView::non_const_value_type& value) {
  KokkosBlas::fill(typename XView::execution_space(), X, value);
}

}  // namespace KokkosBlas
