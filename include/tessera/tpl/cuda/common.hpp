#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include "tessera/tpl/vendor.hpp"

/// What cuSPARSE and cuBLAS have in common.
namespace tessera::detail::tpl {

template <class T>
inline constexpr cudaDataType cuda_type =
    for_scalar<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

}  // namespace tessera::detail::tpl
