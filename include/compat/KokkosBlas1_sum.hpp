#pragma once

#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas {

TESSERA_COMPAT_REDUCTION(sum, SumOfEntries)

}  // namespace KokkosBlas
