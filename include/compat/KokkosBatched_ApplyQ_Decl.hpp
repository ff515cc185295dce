#pragma once

#include "tessera_compat/reflectors.hpp"

namespace KokkosBatched {

template <class ArgSide, class ArgTrans, class ArgAlgo>
struct SerialApplyQ
    : tessera::detail::compat::Serially<tessera::detail::compat::TimesQ<ArgSide, ArgTrans>> {};

template <class Member, class ArgSide, class ArgTrans, class ArgAlgo>
struct TeamApplyQ
    : tessera::detail::compat::InMode<tessera::detail::compat::TimesQ<ArgSide, ArgTrans>, Member,
                                      Mode::Team> {};

template <class Member, class ArgSide, class ArgTrans, class ArgAlgo>
struct TeamVectorApplyQ
    : tessera::detail::compat::InMode<tessera::detail::compat::TimesQ<ArgSide, ArgTrans>, Member,
                                      Mode::TeamVector> {};

template <class Member, class ArgSide, class ArgTrans, class ArgMode, class ArgAlgo>
struct ApplyQ : tessera::detail::compat::InMode<tessera::detail::compat::TimesQ<ArgSide, ArgTrans>,
                                                Member, ArgMode> {};

}  // namespace KokkosBatched
