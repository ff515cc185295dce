#pragma once

#include "tessera/banded/cholesky/single.hpp"
#include "tessera_compat/dense.hpp"

namespace KokkosBatched {

/// The band is the first k + 1 rows of ab.
template <class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct SerialTbsv {
  template <class ABView, class XView>
  KOKKOS_INLINE_FUNCTION static int invoke(const ABView& ab, const XView& x, int k) {
    namespace kernel = tessera::detail::kernel;
    using namespace tessera::detail::compat;
    auto band = input(ab);
    if (k < 0 || (band.rows <= k && band.cols > 0)) return reported("tbsv", -1);
    band.rows = k + 1;
    constexpr auto diag = ArgDiag::use_unit_diag ? tessera::Diag::unit : tessera::Diag::non_unit;
    const auto sweep = tessera::detail::triangular_sweep(uplo_of<ArgUplo>, op_of<ArgTrans>, diag);
    return reported("tbsv", kernel::single_tbsv(kernel::OneThread{}, uplo_of<ArgUplo>, sweep, band,
                                                at_most(band.cols, ref(x))));
  }
};

}  // namespace KokkosBatched
