#pragma once

#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas {

TESSERA_COMPAT_REDUCTION(nrminf, MaximumNorm)

}  // namespace KokkosBlas
