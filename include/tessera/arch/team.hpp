#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

/// A Kokkos team member's rank, scratch and barrier, at the least cost in a short GPU kernel.
namespace tessera::detail::arch {

/// The same number, of which the compiler can reuse nothing that it has worked out before.
KOKKOS_FORCEINLINE_FUNCTION int opaque(int value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(value));
#endif
  return value;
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
