#pragma once

#include <Kokkos_Core.hpp>

#include "tessera/core/until_finalize.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
/// Tessera's own calls of the CUDA runtime.
namespace tessera::detail {

inline void require_cuda(const char* routine, cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or Kokkos would report it again at its next launch.
  fail<std::runtime_error>(routine, "CUDA: ", cudaGetErrorString(status));
}

/// While it lasts, this thread may allocate beside the capture of a graph, which CUDA would
/// otherwise abort. That is right for memory that is no part of the graph.
struct RelaxedCapture {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
};

/// Calls use(context) on exec's device, and makes the context if need be.
template <class Context, class Use>
void with_cuda_context(const char* routine, const Kokkos::Cuda& exec, const Use& use) {
  require_cuda(routine, cudaSetDevice(exec.cuda_device()));
  const RelaxedCapture relaxed;
  PerDevice<Context>::with(exec.cuda_device(), use);
}

}  // namespace tessera::detail
#endif
