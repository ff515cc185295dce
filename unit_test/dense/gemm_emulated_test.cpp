// The GPU kernels of batched::gemm, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/gemm_suite.hpp"
#include "tessera/dense/gemm/gpu.hpp"

namespace kernel_tests {
namespace {

template <class T, bool Wide = false>
void emulated_gemm(const GemmCall& call, const GemmOptions& options) {
  namespace detail = tessera::detail;
  const auto operand = [&](const Array& array, bool shared, Op op) {
    const auto ref = shared ? detail::operand_ref(array.matrix<const T>(1), call.count)
                            : detail::operand_ref(array.batch<const T>(), call.count);
    return is_transposed(op) ? ref.each_transposed() : ref;
  };
  const detail::GemmProblem<T> problem{.alpha = call.alpha.as<T>(),
                                       .a = operand(call.A, call.shared_a, call.op_a),
                                       .conjugate_a = is_conjugated(call.op_a),
                                       .b = operand(call.B, call.shared_b, call.op_b),
                                       .conjugate_b = is_conjugated(call.op_b),
                                       .beta = call.beta.as<T>(),
                                       .c = detail::batch_ref(call.C.batch<T>())};
  detail::kernel::GpuGemm::run(Wide ? wide_gpu : EmulatedGpu{}, problem, options);
}

const GemmSubject emulated_gemms[] = {
    {kind_of<double>(), emulated_gemm<double>},
    TESSERA_MORE_EMULATED({kind_of<ComplexFloat>(), emulated_gemm<ComplexFloat, true>},
                          {kind_of<float>(), emulated_gemm<float>},
                          {kind_of<ComplexDouble>(), emulated_gemm<ComplexDouble>})};

TESSERA_RUN_SUITE(Emulated, Gemm, emulated_gemms);
TESSERA_RUN_SUITE(Emulated, GemmTiles, emulated_gemms);

}  // namespace
}  // namespace kernel_tests

#endif
