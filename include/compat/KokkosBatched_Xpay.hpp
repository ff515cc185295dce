#pragma once

#include "tessera_compat/entrywise.hpp"

namespace KokkosBatched {

struct SerialXpay : tessera::detail::compat::Serially<tessera::detail::compat::RowwiseAxpy<true>> {
};

template <class Member>
struct TeamXpay : tessera::detail::compat::InMode<tessera::detail::compat::RowwiseAxpy<true>,
                                                  Member, Mode::Team> {};

template <class Member>
struct TeamVectorXpay : tessera::detail::compat::InMode<tessera::detail::compat::RowwiseAxpy<true>,
                                                        Member, Mode::TeamVector> {};

}  // namespace KokkosBatched
