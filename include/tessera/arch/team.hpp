#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

#include "tessera/core/scalar.hpp"

/// A Kokkos team member's rank, scratch and barrier, at the least cost in a short GPU kernel.
namespace tessera::detail::arch {

/// The same number, of which the compiler can reuse nothing that it has worked out before.
KOKKOS_FORCEINLINE_FUNCTION int opaque(int value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(value));
#endif
  return value;
}

KOKKOS_FORCEINLINE_FUNCTION std::int64_t opaque(std::int64_t value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+l"(value));
#endif
  return value;
}

/// The same for an address in global memory.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* opaque(T* place) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+l"(place));
  __builtin_assume(__isGlobal(place));
#endif
  return place;
}

/// The same for a rank.
KOKKOS_FORCEINLINE_FUNCTION int afresh(int rank) {
  rank = opaque(rank);
#if defined(__CUDA_ARCH__)
  __builtin_assume(rank >= 0 && rank < 1024);
#endif
  return rank;
}

/// The same number, kept in a register. CUDA's assembler would rather work it out again on each
/// trip round a loop, however long that takes, unless it comes from a shuffle.
KOKKOS_FORCEINLINE_FUNCTION int pinned(int value) {
#if defined(__CUDA_ARCH__)
  value = __shfl_xor_sync(__activemask(), value, 0);
#endif
  return value;
}

/// The same for an address in scratch.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* pinned(T* place) {
#if defined(__CUDA_ARCH__)
  const auto address =
      static_cast<unsigned>(pinned(static_cast<int>(__cvta_generic_to_shared(place))));
  place = static_cast<T*>(__cvta_shared_to_generic(address));
#endif
  return place;
}

/// Kokkos calls a team's functor from a loop that runs once. Compilers hoist all that depends on
/// the rank alone out of it, and then run out of registers, unless they cannot see the rank.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION int rank_of(const Member& member) {
  return afresh(member.team_rank());
}

/// The scratch of a kernel that uses no team reduction, which would share the start of it.
template <int Alignment, class Member>
KOKKOS_FORCEINLINE_FUNCTION void* scratch_of([[maybe_unused]] const Member& member,
                                             [[maybe_unused]] std::int64_t bytes) {
#if defined(__CUDA_ARCH__)
  // A constant address, where Kokkos' allocator would be run again at every use.
  extern __shared__ float4 tessera_team_scratch[];
  return tessera_team_scratch;
#else
  return member.team_shmem().get_shmem_aligned(bytes, Alignment);
#endif
}

/// A kernel that was launched to overlap this one may start once every team has called this.
KOKKOS_FORCEINLINE_FUNCTION void let_next_kernel_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The threads that exchange values by warp shuffles. A wavefront of 64 holds two such warps.
inline constexpr int warp_lanes = 32;

/// What lane `source`, modulo `lanes`, of this thread's run of `lanes` passes as `value`; or with
/// `Partner`, the lane whose number differs from this one's in the bits of `source`. Only CUDA and
/// HIP have it. The whole warp must call it.
template <bool Partner, class T>
KOKKOS_FORCEINLINE_FUNCTION T from_lane([[maybe_unused]] int source, T value,
                                        [[maybe_unused]] int lanes) {
  if constexpr (is_complex<T>) {
    value = T(from_lane<Partner>(source, value.real(), lanes),
              from_lane<Partner>(source, value.imag(), lanes));
  } else {
#if defined(__CUDA_ARCH__)
    value = Partner ? __shfl_xor_sync(~0U, value, source) : __shfl_sync(~0U, value, source, lanes);
#elif defined(__HIP_DEVICE_COMPILE__)
    // Before ROCm 6, __shfl does not wrap its source.
    value = Partner ? __shfl_xor(value, source) : __shfl(value, source & (lanes - 1), lanes);
#endif
  }
  return value;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
inline constexpr bool has_warp_maximum = true;
#else
inline constexpr bool has_warp_maximum = false;
#endif

KOKKOS_FORCEINLINE_FUNCTION int warp_maximum(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  value = __reduce_max_sync(~0U, value);
#endif
  return value;
}

/// What both kinds of team offer of these. The tests emulate it.
struct WarpShuffles {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T from(int source, T value, int lanes = warp_lanes) {
    return from_lane<false>(source, value, lanes);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T from_partner(int bits, T value) {
    return from_lane<true>(bits, value, warp_lanes);
  }
  /// A vote of the hardware's warp, which may have 64 lanes.
  KOKKOS_FORCEINLINE_FUNCTION static bool any(bool holds) {
#if defined(__CUDA_ARCH__)
    holds = __any_sync(~0U, holds) != 0;
#elif defined(__HIP_DEVICE_COMPILE__)
    holds = __any(holds) != 0;
#endif
    return holds;
  }
  /// For what all 32 lanes agree on. A vote shows that to CUDA's compiler.
  KOKKOS_FORCEINLINE_FUNCTION static bool uniform(bool holds) {
#if defined(__CUDA_ARCH__)
    holds = any(holds);
#endif
    return holds;
  }
};

template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void barrier_of([[maybe_unused]] const Member& member) {
#if defined(__CUDA_ARCH__)
  __syncthreads();
#else
  member.team_barrier();
#endif
}

template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void warp_barrier_of([[maybe_unused]] const Member& member) {
#if defined(__CUDA_ARCH__)
  __syncwarp();
#elif defined(__HIP_DEVICE_COMPILE__)
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
#else
  member.team_barrier();
#endif
}

}  // namespace tessera::detail::arch
