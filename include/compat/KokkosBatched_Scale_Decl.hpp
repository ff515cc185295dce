#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

struct SerialScale : tessera::detail::compat::Serially<tessera::detail::compat::Scale> {};

template <class Member>
struct TeamScale
    : tessera::detail::compat::InMode<tessera::detail::compat::Scale, Member, Mode::Team> {};

template <class Member>
struct TeamVectorScale
    : tessera::detail::compat::InMode<tessera::detail::compat::Scale, Member, Mode::TeamVector> {};

}  // namespace KokkosBatched
