#pragma once

#include "tessera_compat/solvers.hpp"

namespace KokkosBatched {

template <class ArgSide, class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct SerialTrsm : tessera::detail::compat::Serially<
                        tessera::detail::compat::Trsm<ArgSide, ArgUplo, ArgTrans, ArgDiag>> {};

template <class Member, class ArgSide, class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct TeamTrsm
    : tessera::detail::compat::InMode<
          tessera::detail::compat::Trsm<ArgSide, ArgUplo, ArgTrans, ArgDiag>, Member, Mode::Team> {
};

template <class Member, class ArgSide, class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct TeamVectorTrsm : tessera::detail::compat::InMode<
                            tessera::detail::compat::Trsm<ArgSide, ArgUplo, ArgTrans, ArgDiag>,
                            Member, Mode::TeamVector> {};

template <class Member, class ArgSide, class ArgUplo, class ArgTrans, class ArgDiag, class ArgMode,
          class ArgAlgo>
struct Trsm
    : tessera::detail::compat::InMode<
          tessera::detail::compat::Trsm<ArgSide, ArgUplo, ArgTrans, ArgDiag>, Member, ArgMode> {};

}  // namespace KokkosBatched
