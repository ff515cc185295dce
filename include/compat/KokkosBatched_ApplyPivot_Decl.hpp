#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

template <class Member, class ArgSide, class ArgDirect>
struct TeamVectorApplyPivot
    : tessera::detail::compat::InMode<tessera::detail::compat::ApplyPivot<ArgSide, ArgDirect>,
                                      Member, Mode::TeamVector> {};

}  // namespace KokkosBatched
