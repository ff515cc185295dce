#pragma once

#include "KokkosBlas2_serial_gemv.hpp"
#include "KokkosBlas2_team_gemv.hpp"
#include "tessera_compat/host_blas.hpp"

namespace KokkosBlas {

/// y = alpha op(A) x + beta y, where `trans` starts with N, T, C or H. It does not wait.
template <tessera::ExecutionSpace Exec, class AView, class XView, class YView>
void gemv(const Exec& exec, const char* trans, typename AView::const_value_type& alpha,
          const AView& A, const XView& x, typename YView::const_value_type& beta, const YView& y) {
  tessera::detail::compat::whole_gemv(exec, trans[0], alpha, A, x, beta, y);
}

template <class AView, class XView, class YView>
void gemv(const char* trans, typename AView::const_value_type& alpha, const AView& A,
          const XView& x, typename YView::const_value_type& beta, const YView& y) {
  KokkosBlas::gemv(typename AView::execution_space(), trans, alpha, A, x, beta, y);
}

namespace Experimental {

template <class ArgMode, class ArgAlgo>
struct Gemv {
  template <class Member, class Alpha, class AView, class XView, class Beta, class YView>
  KOKKOS_INLINE_FUNCTION static void invoke(const Member& member, char trans, Alpha alpha,
                                            const AView& A, const XView& x, Beta beta,
                                            const YView& y) {
    using namespace tessera::detail::compat;
    gemv_by_letter(callers<ArgMode>(member), trans, alpha, A, x, beta, y);
  }
};

}  // namespace Experimental

}  // namespace KokkosBlas
