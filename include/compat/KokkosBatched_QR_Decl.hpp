#pragma once

#include "tessera_compat/reflectors.hpp"

namespace KokkosBatched {

template <class ArgAlgo>
struct SerialQR : tessera::detail::compat::Serially<tessera::detail::compat::Qr> {};

template <class Member, class ArgAlgo>
struct TeamQR : tessera::detail::compat::InMode<tessera::detail::compat::Qr, Member, Mode::Team> {};

template <class Member, class ArgAlgo>
struct TeamVectorQR
    : tessera::detail::compat::InMode<tessera::detail::compat::Qr, Member, Mode::TeamVector> {};

template <class Member, class ArgMode, class ArgAlgo>
struct QR : tessera::detail::compat::InMode<tessera::detail::compat::Qr, Member, ArgMode> {};

}  // namespace KokkosBatched
