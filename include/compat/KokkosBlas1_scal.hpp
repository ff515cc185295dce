#pragma once

#include "tessera_compat/entrywise.hpp"
#include "tessera_compat/vector_updates.hpp"

namespace KokkosBlas {

struct SerialScale : tessera::detail::compat::Serially<tessera::detail::compat::Scale> {};

template <class Member>
struct TeamScale
    : tessera::detail::compat::InMode<tessera::detail::compat::Scale, Member, Mode::Team> {};

template <class Member>
struct TeamVectorScale
    : tessera::detail::compat::InMode<tessera::detail::compat::Scale, Member, Mode::TeamVector> {};

/// R = a X, where a is a scalar or a View with a factor for each column. It does not wait.
template <tessera::ExecutionSpace Exec, class RView, class Factor, class XView>
void scal(const Exec& exec, const RView& R, const Factor& a, const XView& X) {
  tessera::detail::compat::update("scal", exec, R, a, X, 0);
}

template <class RView, class Factor, class XView>
void scal(const RView& R, const Factor& a, const XView& X) {
  KokkosBlas::scal(typename RView::execution_space(), R, a, X);
}

}  // namespace KokkosBlas
