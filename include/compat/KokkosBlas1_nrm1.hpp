#pragma once

#include "tessera_compat/vector_reductions.hpp"

namespace KokkosBlas {

TESSERA_COMPAT_REDUCTION(nrm1, OneNorm)

}  // namespace KokkosBlas
