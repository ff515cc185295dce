#pragma once

#include "tessera_compat/solvers.hpp"

namespace KokkosBatched {

template <class ArgUplo, class ArgDiag, class ArgAlgo>
struct SerialTrtri
    : tessera::detail::compat::Serially<tessera::detail::compat::Trtri<ArgUplo, ArgDiag>> {};

}  // namespace KokkosBatched
