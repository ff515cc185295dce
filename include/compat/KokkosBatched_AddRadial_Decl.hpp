#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

struct SerialAddRadial : tessera::detail::compat::Serially<tessera::detail::compat::AddRadial> {};

template <class Member>
struct TeamAddRadial
    : tessera::detail::compat::InMode<tessera::detail::compat::AddRadial, Member, Mode::Team> {};

}  // namespace KokkosBatched
