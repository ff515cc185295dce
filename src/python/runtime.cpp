#include "runtime.hpp"

#include <atomic>

#include "tessera/exec/cuda.hpp"

namespace tessera::python {
namespace {

/// Recursive, since a solve's callback may make a call.
std::recursive_mutex turns;
std::atomic<bool> is_ending = false;
bool owns_kokkos = false;

#if defined(KOKKOS_ENABLE_CUDA)
void check(cudaError_t status) { detail::require_cuda("python", status); }

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

struct Gpu {
  Kokkos::Cuda on_default_stream{cudaStream_t{}};
  Kokkos::Cuda on_own_stream{new_stream()};
  Kokkos::View<int*, Kokkos::CudaHostPinnedSpace> pinned{"tessera::python::info",
                                                         Turn::pinned_count};
  cudaEvent_t event = nullptr;

  Gpu() { check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)); }

  cudaError_t order(cudaStream_t earlier, cudaStream_t later) const {
    const cudaError_t status = cudaEventRecord(event, earlier);
    return status == cudaSuccess ? cudaStreamWaitEvent(later, event) : status;
  }
};
std::optional<Gpu> started_gpu;

cudaStream_t stream_of(Stream stream) { return reinterpret_cast<cudaStream_t>(stream); }
#endif

void start([[maybe_unused]] int device) {
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);  // Of threads that are not pinned, as a guest's must not be.
#if defined(KOKKOS_ENABLE_CUDA)
  if (device == host) check(cudaGetDevice(&device));  // Kokkos would abort where there is no GPU.
  settings.set_device_id(device);
#endif
  Kokkos::initialize(settings);
  owns_kokkos = true;
}

}  // namespace

Turn::Turn(int device, Stream stream, Use use)
    : lock_(turns),
      stream_(stream),
      takes_own_stream_(device != host && (stream != 0 || use == Use::kept)) {
  require_running();
  if (!Kokkos::is_initialized()) start(device);
  if (device == host) return;
#if defined(KOKKOS_ENABLE_CUDA)
  detail::require(device == Kokkos::device_id(), "python", "the arrays are on GPU ", device,
                  ", but this process started Kokkos on GPU ", Kokkos::device_id());
  check(cudaSetDevice(device));
  if (!started_gpu) started_gpu.emplace();
  if (takes_own_stream_) check(started_gpu->order(stream_of(stream), gpu().cuda_stream()));
#else
  detail::fail("python", "the arrays are on GPU ", device,
               ", but this module was built on a Kokkos without CUDA");
#endif
}

// NOLINTNEXTLINE(modernize-use-equals-default): it is empty only without CUDA.
Turn::~Turn() {
#if defined(KOKKOS_ENABLE_CUDA)
  // An error here belongs to the context, so the caller's next CUDA call reports it.
  if (takes_own_stream_) started_gpu->order(gpu().cuda_stream(), stream_of(stream_));
#endif
}

#if defined(KOKKOS_ENABLE_CUDA)
const Kokkos::Cuda& Turn::gpu() const {
  return takes_own_stream_ ? started_gpu->on_own_stream : started_gpu->on_default_stream;
}

int* Turn::pinned() { return started_gpu->pinned.data(); }
#endif

void Turn::require_running() {
  if (is_ending) detail::fail<std::runtime_error>("python", "the interpreter is ending");
}

void wait() {
#if defined(KOKKOS_ENABLE_CUDA)
  const std::scoped_lock lock(turns);
  if (!started_gpu) return;
  started_gpu->on_own_stream.fence("tessera::python::wait");
  started_gpu->on_default_stream.fence("tessera::python::wait");
#endif
}

void finalize() {
  is_ending = true;
  const std::scoped_lock lock(turns);
#if defined(KOKKOS_ENABLE_CUDA)
  started_gpu.reset();
#endif
  if (std::exchange(owns_kokkos, false)) Kokkos::finalize();
}

}  // namespace tessera::python
