#pragma once

#include "tessera/core/concepts.hpp"

namespace KokkosBlas {

/// Sets every entry. It does not wait.
template <tessera::ExecutionSpace Exec, class XView>
void fill(const Exec& exec, const XView& X, const typename XView::non_const_value_type& value) {
  Kokkos::deep_copy(exec, X, value);
}

template <class XView>
void fill(const XView& X, const typename XView::non_const_value_type& value) {
  KokkosBlas::fill(typename XView::execution_space(), X, value);
}

}  // namespace KokkosBlas
