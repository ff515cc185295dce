#pragma once

#include "KokkosBatched_Copy_Decl.hpp"
#include "KokkosBatched_SetIdentity_Decl.hpp"
#include "KokkosBatched_SolveLU_Decl.hpp"

namespace KokkosBatched {

template <class ArgAlgo>
struct SerialInverseLU : tessera::detail::compat::Serially<tessera::detail::compat::InverseFromLu> {
};

template <class Member, class ArgAlgo>
struct TeamInverseLU
    : tessera::detail::compat::InMode<tessera::detail::compat::InverseFromLu, Member, Mode::Team> {
};

}  // namespace KokkosBatched
