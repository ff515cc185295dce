#pragma once

#include <map>
#include <mutex>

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
/// CUDA's own pool gives its memory back at every fence, and is slow to get it again. Null if the
/// device has no pools.
inline cudaMemPool_t workspace_pool(int device) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = pools[device];
  cudaMemPoolProps kind{};
  kind.allocType = cudaMemAllocationTypePinned;
  kind.location = {cudaMemLocationTypeDevice, device};
  std::uint64_t kept_bytes = 64 << 20;
  if (!pool && cudaMemPoolCreate(&pool, &kind) == cudaSuccess)
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
  return pool;
}

template <class Queue>
void with_queued_memory(const char* routine, const Kokkos::Cuda& exec, Index bytes,
                        const Queue& queue) {
  void* memory = nullptr;
  if (cudaMallocFromPoolAsync(&memory, bytes, workspace_pool(exec.cuda_device()),
                              exec.cuda_stream()) != cudaSuccess) {
    cudaGetLastError();  // Or Kokkos would report it at its next launch.
    fail<OutOfMemory>(routine, "no memory for ", bytes, " bytes of workspace");
  }
  const std::shared_ptr<void> owner(
      memory, [stream = exec.cuda_stream()](void* owned) { cudaFreeAsync(owned, stream); });
  queue(static_cast<char*>(memory));
}
#endif

}  // namespace tessera::detail::kernel
