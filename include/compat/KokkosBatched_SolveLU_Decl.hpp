#pragma once

#include "KokkosBatched_Trsm_Decl.hpp"

namespace KokkosBatched {

template <class ArgTrans, class ArgAlgo>
struct SerialSolveLU
    : tessera::detail::compat::Serially<tessera::detail::compat::SolveWithLu<ArgTrans>> {};

template <class Member, class ArgTrans, class ArgAlgo>
struct TeamSolveLU : tessera::detail::compat::InMode<tessera::detail::compat::SolveWithLu<ArgTrans>,
                                                     Member, Mode::Team> {};

template <class Member, class ArgTrans, class ArgMode, class ArgAlgo>
struct SolveLU : tessera::detail::compat::InMode<tessera::detail::compat::SolveWithLu<ArgTrans>,
                                                 Member, ArgMode> {};

}  // namespace KokkosBatched
