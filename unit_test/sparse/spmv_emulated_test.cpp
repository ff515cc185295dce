// The GPU kernels of spmv, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/spmv_suite.hpp"
#include "tessera/sparse/matrix/transpose_index.hpp"
#include "tessera/sparse/spmv/gpu.hpp"

namespace kernel_tests {
namespace {

/// Hands the kernels what an SpmvPlan would.
template <class Problem>
void emulate_plan(const EmulatedGpu& gpu, Problem problem, const SpmvOptions& options) {
  auto& a = problem.a;
  tessera::detail::TransposeIndex<int, int, Memory> index;
  if (is_transposed(problem.op)) {
    index = tessera::detail::transpose_index(Exec(), a.block_rows, a.block_cols, a.block_count,
                                             a.row_offsets, a.columns);
    Kokkos::fence();
    std::swap(a.block_rows, a.block_cols);
    a.order = a.row_major() ? BlockOrder::column_major : BlockOrder::row_major;
    a.row_offsets = index.offsets.data();
    a.columns = index.rows.data();
    a.block_ids = index.block_ids.data();
    problem.op = is_conjugated(problem.op) ? Op::conjugate : Op::none;
  }
  a.longest_row = 0;
  for (Index row = 0; row < a.block_rows; ++row) {
    a.longest_row = std::max<Index>(a.longest_row, a.row_offsets[row + 1] - a.row_offsets[row]);
  }
  tessera::detail::kernel::GpuSpmv::run(gpu, problem, options);
}

template <class T, bool Planned, bool Wide = false>
SpmvSubject emulated_spmv() {
  const auto run = [](const SpmvCall& call, const SpmvOptions& options) {
    namespace detail = tessera::detail;
    call.with_vectors<T>([&](const auto& x, const auto& y) {
      const detail::SpmvProblem<T, T, int, int> problem{
          .op = call.op,
          .alpha = call.alpha.as<T>(),
          .a = detail::bsr_ref(call.as<tessera::BsrMatrix<T>>()),
          .x = detail::matrix_ref(x),
          .beta = call.beta.as<T>(),
          .y = detail::matrix_ref(y)};
      const EmulatedGpu gpu = Wide ? wide_gpu : EmulatedGpu{};
      Planned ? emulate_plan(gpu, problem, options)
              : detail::kernel::GpuSpmv::run(gpu, problem, options);
    });
  };
  return {spmv_kinds<tessera::BsrMatrix<T>>(), run, nullptr, Planned, true};
}

const SpmvSubject emulated_spmvs[] = {
    emulated_spmv<double, false>(),
    TESSERA_MORE_EMULATED(emulated_spmv<ComplexFloat, false, true>(),
                          emulated_spmv<ComplexDouble, false>())};
const SpmvSubject emulated_plans[] = {emulated_spmv<double, true>(),
                                      TESSERA_MORE_EMULATED(emulated_spmv<float, true>())};

TESSERA_RUN_SUITE(Emulated, Spmv, emulated_spmvs);
TESSERA_RUN_SUITE(Emulated, SpmvSizes, emulated_spmvs);
TESSERA_RUN_SUITE(EmulatedPlan, Spmv, emulated_plans);
TESSERA_RUN_SUITE(EmulatedPlan, SpmvSizes, emulated_plans);

}  // namespace
}  // namespace kernel_tests

#endif
