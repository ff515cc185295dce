#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBlas {

struct SerialSet : tessera::detail::compat::Serially<tessera::detail::compat::Set> {};

template <class Member>
struct TeamSet : tessera::detail::compat::InMode<tessera::detail::compat::Set, Member, Mode::Team> {
};

template <class Member>
struct TeamVectorSet
    : tessera::detail::compat::InMode<tessera::detail::compat::Set, Member, Mode::TeamVector> {};

}  // namespace KokkosBlas
