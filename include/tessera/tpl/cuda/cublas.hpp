#pragma once

#include "tessera/tpl/blas_gemm.hpp"

#if defined(TESSERA_ENABLE_CUBLAS)
#include <cublas_v2.h>

#include <algorithm>

#include "tessera/tpl/cuda/common.hpp"

namespace tessera::detail::tpl {

inline void require_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail<std::runtime_error>("batched::gemm", "cuBLAS: ", cublasGetStatusString(status));
  }
}

struct CublasContext {
  std::shared_ptr<cublasContext> handle = own<require_cublas>(cublasCreate, cublasDestroy);
};

struct Cublas {
  static constexpr Backend id = Backend::cublas;
  template <class Exec, class Problem>
  static constexpr bool supports = std::same_as<Exec, Kokkos::Cuda>;
  static constexpr const char* needs = "it needs the Kokkos::Cuda execution space";

  template <class T>
  static const char* refusal(const GemmProblem<T>& problem, const GemmOptions& options) {
    if (!aligned_to(sizeof(T), problem.a.data, problem.b.data, problem.c.data))
      return "it needs complex values aligned to their size";
    return BlasGemm<T>(problem).refusal(options);
  }

  /// Where arithmetic sets the limit and its tiles are well filled.
  template <class T>
  static bool faster_than_native(const GemmProblem<T>& any) {
    const GemmProblem<T> problem = BlasGemm<T>(any).folded().problem;
    const auto [least, most] = std::minmax({problem.m(), problem.n(), problem.k()});
    return least > 96 || (std::same_as<T, float> && least > 48 && most <= 64);
  }

  template <class T>
  static void run(const Kokkos::Cuda& exec, const GemmProblem<T>& any, const GemmOptions& options,
                  BackendSlot& /*state*/) {
    const BlasGemm<T> gemm = BlasGemm<T>(any).folded();
    const GemmProblem<T>& p = gemm.problem;
    const Coefficients<T> factors{p.alpha, p.beta};
    // Its rounding modes may load 16 bytes at a time from the start of any matrix.
    const auto wide = [](const auto& batch) {
      return aligned_to(16, batch.data, batch.data + batch.batch_stride);
    };
    const auto single = options.allow_tf32 && wide(p.a) && wide(p.b) && wide(p.c)
                            ? CUBLAS_COMPUTE_32F_FAST_TF32
                            : CUBLAS_COMPUTE_32F;
    const auto op = [](const auto& operand) {
      return operand.op_as(CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C);
    };
    with_cuda_context<CublasContext>(p.routine, exec, [&](const CublasContext& context) {
      require_cublas(cublasSetStream(context.handle.get(), exec.cuda_stream()));
      require_cublas(cublasGemmStridedBatchedEx(
          context.handle.get(), op(gemm.a), op(gemm.b), p.m(), p.n(), p.k(), &factors.alpha,
          p.a.data, cuda_type<T>, gemm.a.leading, p.a.batch_stride, p.b.data, cuda_type<T>,
          gemm.b.leading, p.b.batch_stride, &factors.beta, p.c.data, cuda_type<T>, gemm.c_leading,
          p.c.batch_stride, p.c.count, is_double<T> ? CUBLAS_COMPUTE_64F : single,
          CUBLAS_GEMM_DEFAULT));
    });
  }
};

}  // namespace tessera::detail::tpl
#else
namespace tessera::detail::tpl {
using Cublas = Disabled<Backend::cublas>;
}
#endif
