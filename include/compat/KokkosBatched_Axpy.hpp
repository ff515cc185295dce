#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

struct SerialAxpy : tessera::detail::compat::Serially<tessera::detail::compat::RowwiseAxpy<false>> {
};

template <class Member>
struct TeamAxpy : tessera::detail::compat::InMode<tessera::detail::compat::RowwiseAxpy<false>,
                                                  Member, Mode::Team> {};

template <class Member>
struct TeamVectorAxpy : tessera::detail::compat::InMode<tessera::detail::compat::RowwiseAxpy<false>,
                                                        Member, Mode::TeamVector> {};

}  // namespace KokkosBatched
