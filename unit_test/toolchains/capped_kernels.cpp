// Kernels with capped registers that call functions out of line. scripts/check cuda compiles them.

#include <tessera/tessera.hpp>

void call(const Kokkos::View<double***>& A, const Kokkos::View<double**>& B,
          const Kokkos::View<int*>& info) {
  const Kokkos::DefaultExecutionSpace exec;
  tessera::batched::gtsv(exec, B, B, B, B, info);
  tessera::batched::gels(exec, A, B, info);
}
