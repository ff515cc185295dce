#pragma once

#include "tessera_compat/solvers.hpp"

namespace KokkosBatched {

template <class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct SerialTrsv
    : tessera::detail::compat::Serially<tessera::detail::compat::Trsv<ArgUplo, ArgTrans, ArgDiag>> {
};

template <class Member, class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct TeamTrsv
    : tessera::detail::compat::InMode<tessera::detail::compat::Trsv<ArgUplo, ArgTrans, ArgDiag>,
                                      Member, Mode::Team> {};

template <class Member, class ArgUplo, class ArgTrans, class ArgDiag, class ArgAlgo>
struct TeamVectorTrsv
    : tessera::detail::compat::InMode<tessera::detail::compat::Trsv<ArgUplo, ArgTrans, ArgDiag>,
                                      Member, Mode::TeamVector> {};

template <class Member, class ArgUplo, class ArgTrans, class ArgDiag, class ArgMode, class ArgAlgo>
struct Trsv
    : tessera::detail::compat::InMode<tessera::detail::compat::Trsv<ArgUplo, ArgTrans, ArgDiag>,
                                      Member, ArgMode> {};

}  // namespace KokkosBatched
