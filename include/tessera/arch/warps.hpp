#pragma once

#include "tessera/arch/mma.hpp"

/// The warps of a user's team, which trade values through registers: they have no scratch to spare.
namespace tessera::detail::arch {

/// A thread's place among them. The whole warp must make each call. The tests have a twin.
struct Warps {
  int count = 0;  ///< Zero, unless the team is made of whole CUDA warps.
  int own = 0;
  int lane = 0;

  /// What lane `source` passes as `value`.
  KOKKOS_FORCEINLINE_FUNCTION static double from([[maybe_unused]] int source, double value) {
#if defined(__CUDA_ARCH__)
    value = __shfl_sync(~0U, value, source);
#endif
    return value;
  }

  /// An 8 x 4 by 4 x 8 product. Lane 4 i + k passes a(i, k) and b(k, i), and adds the entries
  /// (i, 2 k) and (i, 2 k + 1) to `left` and `right`.
  KOKKOS_FORCEINLINE_FUNCTION static void add_product(double& left, double& right, double a,
                                                      double b) {
    mma_8x8(left, right, a, b);
  }

  /// For the whole team.
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {
#if defined(__CUDA_ARCH__)
    __syncthreads();
#endif
  }
};

KOKKOS_FORCEINLINE_FUNCTION Warps warps_of_team() {
#if defined(__CUDA_ARCH__)
  const unsigned threads = blockDim.x * blockDim.y;
  const unsigned rank = threadIdx.x + blockDim.x * threadIdx.y;
  if (threads % 32 == 0 && blockDim.z == 1)
    return {int(threads / 32), int(rank / 32), int(rank % 32)};
#endif
  return {};
}

}  // namespace tessera::detail::arch
