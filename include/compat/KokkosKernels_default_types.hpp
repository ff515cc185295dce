#pragma once

#include <Kokkos_Core.hpp>
// Clients count on Kokkos Kernels to bring these.
#include <cassert>
#include <iomanip>
#include <iostream>

#include "KokkosKernels_config.h"

// A compile definition can change each.
#ifndef TESSERA_COMPAT_SCALAR
#define TESSERA_COMPAT_SCALAR double
#endif
#ifndef TESSERA_COMPAT_ORDINAL
#define TESSERA_COMPAT_ORDINAL int
#endif
#ifndef TESSERA_COMPAT_OFFSET
#define TESSERA_COMPAT_OFFSET int
#endif
#ifndef TESSERA_COMPAT_LAYOUT
#define TESSERA_COMPAT_LAYOUT Kokkos::LayoutLeft
#endif
#ifndef TESSERA_COMPAT_DEVICE
#define TESSERA_COMPAT_DEVICE Kokkos::DefaultExecutionSpace
#endif

namespace KokkosKernels {

using default_scalar = TESSERA_COMPAT_SCALAR;
using default_lno_t = TESSERA_COMPAT_ORDINAL;
using default_size_type = TESSERA_COMPAT_OFFSET;
using default_layout = TESSERA_COMPAT_LAYOUT;
using default_device = TESSERA_COMPAT_DEVICE;

}  // namespace KokkosKernels
