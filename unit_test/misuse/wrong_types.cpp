// Calls that must not compile. Each comment has the constraints that the message must name.

#include <tessera/tessera.hpp>

using namespace tessera;
using Kokkos::View;

/// Memory that the host cannot reach.
struct FarSpace {
  using memory_space = FarSpace;
  using execution_space = Kokkos::DefaultHostExecutionSpace;
  using device_type = Kokkos::Device<execution_space, FarSpace>;
  using size_type = std::size_t;
};

const Kokkos::DefaultHostExecutionSpace& exec();
template <class Data, class Space = Kokkos::HostSpace>
const View<Data, Space>& v();

template <class T, class Space = Kokkos::HostSpace>
const BsrMatrix<T, int, int, Space>& sparse();

constexpr Op N = Op::none;
constexpr Uplo L = Uplo::lower;

// clang-format off
void gemm() {
  batched::gemm(exec(), N, N, 1, v<double*>(), v<double***>(), 0, v<double***>());  // GemmOperand<AView ViewOfRank
  batched::gemm(exec(), N, N, 1, v<double***>(), v<float***>(), 0, v<double***>());  // GemmOperand<BView Holds
  batched::gemm(exec(), N, N, 1, v<double***, FarSpace>(), v<double***>(), 0, v<double***>());  // GemmOperand<AView AccessibleFrom
  batched::gemm(exec(), N, N, 1, v<double***>(), v<double***>(), 0, v<double**>());  // ViewOfRank<CView
  batched::gemm(exec(), N, N, 1, v<double***>(), v<double***>(), 0, v<const double***>());  // PackableOutput<CView Writable
  serial::gemm(N, N, 1, v<float**>(), v<double**>(), 0, v<double**>());  // Holds<AView
}

void spmv() {
  spmv(exec(), N, 1, sparse<double>(), v<double**>(), 0, v<double*>());  // ViewOfRank<XView
  spmv(exec(), N, 1, sparse<double>(), v<float*>(), 0, v<double*>());  // Input<XView Holds
  spmv(exec(), N, 1, sparse<double>(), v<double*>(), 0, v<double*, FarSpace>());  // Output<YView AccessibleFrom
  spmv(exec(), N, 1, sparse<double, FarSpace>(), v<double*>(), 0, v<double*>());  // AccessibleFrom<Matrix
  spmv(exec(), N, 1, sparse<double>(), v<float*>(), 0, v<float*>());  // MultipliesInto
}

void solvers() {
  batched::pbtrf(exec(), L, v<double**>(), v<int*>());  // ViewOfRank<ABView
  batched::pbtrf(exec(), L, v<double***>(), v<long*>());  // InfoView<Info Holds
  batched::pbtrf(exec(), L, v<double***, FarSpace>(), v<int*>());  // Output<ABView AccessibleFrom
  batched::pbtrs(exec(), L, v<float***>(), v<double**>());  // Input<ABView Holds
  batched::pttrs(exec(), L, v<double**>(), v<double**>(), v<double*>());  // ViewOfRank<BView
  batched::getrf(exec(), v<double***>(), v<double**>(), v<int*>());  // PivotsOrNone<Pivots integral
}

void krylov() {
  const BlockIlu in_float(exec(), sparse<float>());
  const SpmvPlan in_double(exec(), N, sparse<double>());
  (void)cg(exec(), sparse<double>(), NoPreconditioner{}, v<float*>(), v<float*>());  // OperatorHasScalarOfX
  (void)bicgstab(exec(), in_double, in_float, v<float*>(), v<float*>());  // OperatorHasScalarOfX
  (void)gmres(exec(), sparse<Kokkos::complex<double>>(), in_float, v<Kokkos::complex<double>*>(), v<Kokkos::complex<double>*>());  // PreconditionerHasScalarOfX
  (void)gmres(exec(), in_double, in_float, v<double*>(), v<double*>());  // PreconditionerHasScalarOfX
  (void)cg(exec(), 1, NoPreconditioner{}, v<float*>(), v<float*>());  // LinearOperator<Matrix
}
// clang-format on
