#pragma once

#include <Kokkos_Macros.hpp>
#include <cstddef>
#include <type_traits>

#include "tessera/arch/compiler.hpp"

/// A team's scratch memory, and copies into it that run behind the arithmetic.
namespace tessera::detail::arch {

/// On the host, only the tests' emulator runs the kernels that copy so. It delays the copies, as a
/// GPU does, by installing one of these.
struct HostCopyQueue {
  static inline thread_local HostCopyQueue* installed = nullptr;

  virtual ~HostCopyQueue() = default;
  virtual void start(void* to, const void* from_or_null, std::size_t bytes) = 0;
  virtual void commit() = 0;
  virtual void await(int pending) = 0;
};

/// Starts copying *from into scratch, or zero without touching `from` if it is not `present`.
/// `WholeLine` brings the rest of its cache line too, for the team next door. A GPU without
/// asynchronous copies makes it at once.
template <bool WholeLine = false, class T>
KOKKOS_FORCEINLINE_FUNCTION void start_copy(T* to, const T* from, bool present) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  [[maybe_unused]] const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  [[maybe_unused]] const int bytes = present ? static_cast<int>(sizeof(T)) : 0;
  if constexpr (alignof(T) < sizeof(T)) {
    // The instruction needs an address that its size divides. Kokkos may align a complex to less.
    using Part = typename T::value_type;
    start_copy<WholeLine>(reinterpret_cast<Part*>(to), reinterpret_cast<const Part*>(from),
                          present);
    start_copy(reinterpret_cast<Part*>(to) + 1, reinterpret_cast<const Part*>(from) + 1, present);
  } else if constexpr (WholeLine) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(place), "l"(from),
                 "n"(sizeof(T)), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(place), "l"(from),
                 "n"(sizeof(T)), "r"(bytes)
                 : "memory");
  }
#else
#if !defined(TESSERA_DEVICE_PASS)
  if (auto* queue = HostCopyQueue::installed)
    return queue->start(to, present ? from : nullptr, sizeof(T));
#endif
  *to = present ? *from : T{};
#endif
}

/// Reads `from`, which is in global memory, and brings the rest of its cache line too. The
/// compiler cannot see that the instruction reads, so only `volatile` keeps it behind a barrier.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_with_line(const T& from) {
  T value = from;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, double>) {
    asm volatile("ld.global.L2::128B.f64 %0, [%1];" : "=d"(value) : "l"(&from));
  } else if constexpr (std::is_same_v<T, float>) {
    asm volatile("ld.global.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(&from));
  }
#endif
  return value;
}

/// Closes the group of copies that this thread started since the last call.
KOKKOS_FORCEINLINE_FUNCTION void commit_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#elif !defined(TESSERA_DEVICE_PASS)
  if (auto* queue = HostCopyQueue::installed) queue->commit();
#endif
}

/// Waits for all but this thread's `Pending` newest groups. Other threads need a barrier too.
template <int Pending>
KOKKOS_FORCEINLINE_FUNCTION void await_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#elif !defined(TESSERA_DEVICE_PASS)
  if (auto* queue = HostCopyQueue::installed) queue->await(Pending);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch_on_gpu([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Stops the compiler from saving registers by sinking earlier loads among the arithmetic that
/// follows, where each would wait for the one before.
KOKKOS_FORCEINLINE_FUNCTION void keep_loads_ahead() {
#if defined(__CUDA_ARCH__)
  __syncwarp(__activemask());
#endif
}

}  // namespace tessera::detail::arch
