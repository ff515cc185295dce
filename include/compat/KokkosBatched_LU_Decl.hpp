#pragma once

#include "tessera_compat/solvers.hpp"

namespace KokkosBatched {

template <class ArgAlgo>
struct SerialLU : tessera::detail::compat::Serially<tessera::detail::compat::Lu> {};

template <class Member, class ArgAlgo>
struct TeamLU : tessera::detail::compat::InMode<tessera::detail::compat::Lu, Member, Mode::Team> {};

template <class Member, class ArgMode, class ArgAlgo>
struct LU : tessera::detail::compat::InMode<tessera::detail::compat::Lu, Member, ArgMode> {};

}  // namespace KokkosBatched
