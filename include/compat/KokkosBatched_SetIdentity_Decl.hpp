#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

struct SerialSetIdentity : tessera::detail::compat::Serially<tessera::detail::compat::SetIdentity> {
};

template <class Member>
struct TeamSetIdentity
    : tessera::detail::compat::InMode<tessera::detail::compat::SetIdentity, Member, Mode::Team> {};

template <class Member, class ArgMode>
struct SetIdentity
    : tessera::detail::compat::InMode<tessera::detail::compat::SetIdentity, Member, ArgMode> {};

}  // namespace KokkosBatched
