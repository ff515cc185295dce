#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

template <class ArgTrans = Trans::NoTranspose, int Rank = 2>
struct SerialCopy
    : tessera::detail::compat::Serially<tessera::detail::compat::Copy<ArgTrans, Rank>> {};

template <class Member, class ArgTrans = Trans::NoTranspose, int Rank = 2>
struct TeamCopy : tessera::detail::compat::InMode<tessera::detail::compat::Copy<ArgTrans, Rank>,
                                                  Member, Mode::Team> {};

template <class Member, class ArgTrans = Trans::NoTranspose, int Rank = 2>
struct TeamVectorCopy
    : tessera::detail::compat::InMode<tessera::detail::compat::Copy<ArgTrans, Rank>, Member,
                                      Mode::TeamVector> {};

template <class Member, class ArgTrans, class ArgMode, int Rank = 2>
struct Copy : tessera::detail::compat::InMode<tessera::detail::compat::Copy<ArgTrans, Rank>, Member,
                                              ArgMode> {};

}  // namespace KokkosBatched
