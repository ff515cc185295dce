#pragma once

#include "tessera_compat/gemv.hpp"

namespace KokkosBlas {

template <class ArgTrans, class ArgAlgo = Algo::Gemv::Default>
struct SerialGemv : tessera::detail::compat::Serially<tessera::detail::compat::Gemv<ArgTrans>> {};

namespace Experimental {

template <class ArgAlgo = Algo::Gemv::Default, class Alpha, class AView, class XView, class Beta,
          class YView>
KOKKOS_INLINE_FUNCTION void serial_gemv(char trans, Alpha alpha, const AView& A, const XView& x,
                                        Beta beta, const YView& y) {
  using namespace tessera::detail::compat;
  gemv_by_letter(OneCaller{}, trans, alpha, A, x, beta, y);
}

}  // namespace Experimental

}  // namespace KokkosBlas
