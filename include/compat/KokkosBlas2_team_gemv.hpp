#pragma once

#include "tessera_compat/gemv.hpp"

namespace KokkosBlas {

template <class Member, class ArgTrans, class ArgAlgo = Algo::Gemv::Default>
struct TeamGemv
    : tessera::detail::compat::InMode<tessera::detail::compat::Gemv<ArgTrans>, Member, Mode::Team> {
};

template <class Member, class ArgTrans, class ArgAlgo = Algo::Gemv::Default>
struct TeamVectorGemv : tessera::detail::compat::InMode<tessera::detail::compat::Gemv<ArgTrans>,
                                                        Member, Mode::TeamVector> {};

namespace Experimental {

template <class ArgAlgo = Algo::Gemv::Default, class Member, class Alpha, class AView, class XView,
          class Beta, class YView>
KOKKOS_INLINE_FUNCTION void team_gemv(const Member& member, char trans, Alpha alpha, const AView& A,
                                      const XView& x, Beta beta, const YView& y) {
  using namespace tessera::detail::compat;
  gemv_by_letter(callers<Mode::Team>(member), trans, alpha, A, x, beta, y);
}

template <class ArgAlgo = Algo::Gemv::Default, class Member, class Alpha, class AView, class XView,
          class Beta, class YView>
KOKKOS_INLINE_FUNCTION void teamvector_gemv(const Member& member, char trans, Alpha alpha,
                                            const AView& A, const XView& x, Beta beta,
                                            const YView& y) {
  using namespace tessera::detail::compat;
  gemv_by_letter(callers<Mode::TeamVector>(member), trans, alpha, A, x, beta, y);
}

template <class ArgAlgo = Algo::Gemv::Default, class Member, class Alpha, class AView, class XView,
          class Beta, class YView>
KOKKOS_INLINE_FUNCTION void team_vector_gemv(const Member& member, char trans, Alpha alpha,
                                             const AView& A, const XView& x, Beta beta,
                                             const YView& y) {
  using namespace tessera::detail::compat;
  gemv_by_letter(callers<Mode::TeamVector>(member), trans, alpha, A, x, beta, y);
}

}  // namespace Experimental

}  // namespace KokkosBlas
