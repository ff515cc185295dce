#pragma once

#include "KokkosBatched_Tbsv.hpp"
#include "KokkosBlas2_gemv.hpp"
#include "tessera/banded/lu/in_thread.hpp"
#include "tessera_compat/dense.hpp"

namespace KokkosBatched {

template <class ArgTrans, class ArgAlgo>
struct SerialGbtrs {
  template <class ABView, class Pivots, class XView>
  KOKKOS_INLINE_FUNCTION static int invoke(const ABView& ab, const Pivots& piv, const XView& x,
                                           int kl, int ku) {
    namespace kernel = tessera::detail::kernel;
    using namespace tessera::detail::compat;
    return reported("gbtrs",
                    kernel::single_gbtrs(kernel::OneThread{}, op_of<ArgTrans>, input(ab),
                                         input(piv), at_most(input(ab).cols, ref(x)), kl, ku),
                    2);
  }
};

}  // namespace KokkosBatched
