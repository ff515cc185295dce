#pragma once

#include "tessera/banded/cholesky/single.hpp"
#include "tessera_compat/dense.hpp"

namespace KokkosBatched {

/// x may be longer than n.
template <class ArgUplo, class ArgAlgo>
struct SerialPbtrs {
  template <class ABView, class XView>
  KOKKOS_INLINE_FUNCTION static int invoke(const ABView& ab, const XView& x) {
    namespace kernel = tessera::detail::kernel;
    using namespace tessera::detail::compat;
    const auto band = input(ab);
    const auto b = at_most(band.cols, ref(x));
    return reported("pbtrs", kernel::single_pbtrs(kernel::OneThread{}, uplo_of<ArgUplo>, band, b));
  }
};

}  // namespace KokkosBatched
