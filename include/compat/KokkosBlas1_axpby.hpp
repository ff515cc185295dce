#pragma once

#include "tessera_compat/entrywise.hpp"
#include "tessera_compat/vector_updates.hpp"

namespace KokkosBlas {

/// Y = a X + b Y. A coefficient is a number, or a View with one entry or one for each column. It
/// does not wait.
template <tessera::ExecutionSpace Exec, class A, class XView, class B, class YView>
void axpby(const Exec& exec, const A& a, const XView& X, const B& b, const YView& Y) {
  tessera::detail::compat::update("axpby", exec, Y, a, X, b);
}

template <class A, class XView, class B, class YView>
void axpby(const A& a, const XView& X, const B& b, const YView& Y) {
  KokkosBlas::axpby(typename YView::execution_space(), a, X, b, Y);
}

/// The same with b = 1.
template <tessera::ExecutionSpace Exec, class A, class XView, class YView>
void axpy(const Exec& exec, const A& a, const XView& X, const YView& Y) {
  tessera::detail::compat::update("axpy", exec, Y, a, X, 1);
}

template <class A, class XView, class YView>
void axpy(const A& a, const XView& X, const YView& Y) {
  KokkosBlas::axpy(typename YView::execution_space(), a, X, Y);
}

/// Y += alpha X, on the calling thread.
template <class Alpha, class XView, class YView>
KOKKOS_INLINE_FUNCTION void serial_axpy(Alpha alpha, const XView& X, const YView& Y) {
  using namespace tessera::detail::compat;
  const auto x = input(X);
  const auto y = at_most(x.rows, x.cols, ref(Y));
  if (!same_shape(x, y)) Kokkos::abort("KokkosBlas::serial_axpy: Y is smaller than X");
  for_each_entry(OneCaller{}, y, [&](auto i, auto j) { y(i, j) += alpha * x(i, j); });
}

}  // namespace KokkosBlas
