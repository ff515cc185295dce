#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

/// A Kokkos team member's rank, scratch and barrier, at the least cost in a short GPU kernel.
namespace tessera::detail::arch {

/// Kokkos calls a team's functor from a loop that runs once. Compilers hoist all that depends on
/// the rank alone out of it, and then run out of registers, unless they cannot see the rank.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION int rank_of(const Member& member) {
  int rank = member.team_rank();
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(rank));
  __builtin_assume(rank >= 0 && rank < 1024);
#endif
  return rank;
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
#else
  member.team_barrier();
#endif
}

}  // namespace tessera::detail::arch
