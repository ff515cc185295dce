#pragma once

#include "Kokkos_ArithTraits.hpp"

namespace KokkosKernels {

using Kokkos::ArithTraits;

}  // namespace KokkosKernels
