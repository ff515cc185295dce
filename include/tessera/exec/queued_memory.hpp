#pragma once

#include "tessera/exec/batch.hpp"

namespace tessera::detail::kernel {

/// Calls queue(memory), with `bytes` that last until the kernels which it queues have run. Only a
/// GPU other than CUDA's waits for them.
template <class Exec, class Queue>
void with_queued_memory(const char* routine, [[maybe_unused]] const Exec& exec, Index bytes,
                        const Queue& queue) {
  using Space = typename Exec::memory_space;
  if constexpr (std::same_as<Space, Kokkos::HostSpace>) {
    const auto memory = host_workspace(routine, bytes);
    queue(memory.get());
#if defined(KOKKOS_ENABLE_HPX)
    exec.fence("tessera::queued_memory");
#endif
  } else {
    const Kokkos::View<char*, Space> memory(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tessera::workspace"), bytes);
    queue(memory.data());
    exec.fence("tessera::queued_memory");
  }
}

#if defined(KOKKOS_ENABLE_CUDA)
template <class Queue>
void with_queued_memory(const char* routine, const Kokkos::Cuda& exec, Index bytes,
                        const Queue& queue) {
  void* memory = nullptr;
  if (cudaMallocAsync(&memory, bytes, exec.cuda_stream()) != cudaSuccess) {
    cudaGetLastError();  // Or Kokkos would report it at its next launch.
    fail<OutOfMemory>(routine, "no memory for ", bytes, " bytes of workspace");
  }
  const std::shared_ptr<void> owner(
      memory, [stream = exec.cuda_stream()](void* owned) { cudaFreeAsync(owned, stream); });
  queue(static_cast<char*>(memory));
}
#endif

}  // namespace tessera::detail::kernel
