#pragma once

#include "KokkosBlas1_scal.hpp"
#include "tessera/banded/tridiagonal/single.hpp"
#include "tessera_compat/dense.hpp"

namespace KokkosBatched {

template <class ArgUplo, class ArgAlgo>
struct SerialPttrs {
  template <class DView, class EView, class XView>
  KOKKOS_INLINE_FUNCTION static int invoke(const DView& d, const EView& e, const XView& x) {
    namespace kernel = tessera::detail::kernel;
    using namespace tessera::detail::compat;
    return reported("pttrs", kernel::single_pttrs(uplo_of<ArgUplo>, input(d), input(e),
                                                  at_most(input(d).rows, ref(x))));
  }
};

}  // namespace KokkosBatched
