#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

template <class ArgTrans = Trans::NoTranspose>
struct SerialDot : tessera::detail::compat::Serially<tessera::detail::compat::Dots<ArgTrans>> {};

template <class Member, class ArgTrans = Trans::NoTranspose>
struct TeamDot
    : tessera::detail::compat::InMode<tessera::detail::compat::Dots<ArgTrans>, Member, Mode::Team> {
};

template <class Member, class ArgTrans = Trans::NoTranspose>
struct TeamVectorDot : tessera::detail::compat::InMode<tessera::detail::compat::Dots<ArgTrans>,
                                                       Member, Mode::TeamVector> {};

}  // namespace KokkosBatched
