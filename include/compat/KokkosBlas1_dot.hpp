#pragma once

#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas {

/// The sum of conj(x) y. It waits.
template <tessera::ExecutionSpace Exec, class XView, class YView>
auto dot(const Exec& exec, const XView& x, const YView& y) {
  using namespace tessera::detail::compat;
  return reduction_of<DotProduct>("dot", exec, x, y);
}

template <class XView, class YView>
auto dot(const XView& x, const YView& y) {
  return KokkosBlas::dot(typename XView::execution_space(), x, y);
}

/// One for each column. It waits only if exec cannot reach R.
template <tessera::ExecutionSpace Exec, class RView, class XView, class YView>
void dot(const Exec& exec, const RView& R, const XView& X, const YView& Y) {
  using namespace tessera::detail::compat;
  reduce_into<DotProduct>("dot", exec, R, X, Y);
}

template <tessera::detail::compat::AnyView RView, class XView, class YView>
void dot(const RView& R, const XView& X, const YView& Y) {
  KokkosBlas::dot(typename XView::execution_space(), R, X, Y);
}

}  // namespace KokkosBlas
