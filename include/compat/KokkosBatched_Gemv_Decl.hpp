#pragma once

#include "KokkosBlas2_serial_gemv.hpp"
#include "KokkosBlas2_team_gemv.hpp"

namespace KokkosBatched {

template <class ArgTrans, class ArgAlgo>
struct SerialGemv : tessera::detail::compat::Serially<tessera::detail::compat::Gemv<ArgTrans>> {};

template <class Member, class ArgTrans, class ArgAlgo>
struct TeamGemv
    : tessera::detail::compat::InMode<tessera::detail::compat::Gemv<ArgTrans>, Member, Mode::Team> {
};

template <class Member, class ArgTrans, class ArgAlgo>
struct TeamVectorGemv : tessera::detail::compat::InMode<tessera::detail::compat::Gemv<ArgTrans>,
                                                        Member, Mode::TeamVector> {};

template <class Member, class ArgTrans, class ArgMode, class ArgAlgo>
struct Gemv
    : tessera::detail::compat::InMode<tessera::detail::compat::Gemv<ArgTrans>, Member, ArgMode> {};

}  // namespace KokkosBatched
