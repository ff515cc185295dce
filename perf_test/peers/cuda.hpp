#pragma once

// The legacy BSR calls are raced for as long as they exist.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <memory>
#include <stdexcept>

#include "device/runtime.hpp"
#include "peers/blas.hpp"

/// What the cuBLAS and cuSPARSE peers share.
namespace tessera::bench::peers {

inline cudaDataType cuda_type(ScalarType type) {
  return for_kind(
      type, [](auto kind) { return pick(kind, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F); });
}

template <ScalarType Type>
using CudaScalar = decltype(pick(Kind<Type>{}, float{}, double{}, cuComplex{}, cuDoubleComplex{}));

inline cudaStream_t timed_stream() { return static_cast<cudaStream_t>(device::cuda_stream()); }

inline void require_cusparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED) throw Refusal(cusparseGetErrorName(status));
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorName(status));
}

/// Calls create(&descriptor, arguments...) and ties `destroy` to the result.
template <class Descriptor, class Destroy, class... Parameters, class... Arguments>
std::shared_ptr<Descriptor> owned(cusparseStatus_t (*create)(Descriptor**, Parameters...),
                                  Destroy destroy, Arguments... arguments) {
  Descriptor* descriptor = nullptr;
  require_cusparse(create(&descriptor, arguments...));
  return {descriptor, destroy};
}

/// One for the whole run, since making it takes longer than most cases. It is never destroyed:
/// a static's destructor would run after Kokkos has given up the stream.
inline cusparseHandle_t cusparse_handle() {
  static const auto handle = [] {
    cusparseHandle_t created = nullptr;
    require_cusparse(cusparseCreate(&created));
    require_cusparse(cusparseSetStream(created, timed_stream()));
    return created;
  }();
  return handle;
}

inline void require_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw Refusal(cublasGetStatusName(status));
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusName(status));
}

/// Kept for the whole run, like cusparse_handle.
inline cublasHandle_t cublas_handle() {
  static const auto handle = [] {
    cublasHandle_t created = nullptr;
    require_cublas(cublasCreate(&created));
    require_cublas(cublasSetStream(created, timed_stream()));
    return created;
  }();
  return handle;
}

}  // namespace tessera::bench::peers
