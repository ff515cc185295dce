#pragma once

#include "tessera/dense/lu/swaps.hpp"
#include "tessera_compat/dense.hpp"

namespace KokkosBatched {

template <tessera::detail::compat::OneOf<Direct::Forward, Direct::Backward> ArgDirect>
struct SerialLaswp {
  template <class Pivots, class AView>
  KOKKOS_INLINE_FUNCTION static int invoke(const Pivots& piv, const AView& A) {
    namespace kernel = tessera::detail::kernel;
    using namespace tessera::detail::compat;
    constexpr auto direction = std::same_as<ArgDirect, Direct::Forward>
                                   ? tessera::Direction::forward
                                   : tessera::Direction::backward;
    return reported("laswp", kernel::swap_rows(direction, input(piv), ref(A)), 1);
  }
};

}  // namespace KokkosBatched
