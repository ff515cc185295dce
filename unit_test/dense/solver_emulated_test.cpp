// The GPU kernels of the dense solvers, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/solver_suite.hpp"

namespace kernel_tests {
namespace {

template <class T, bool Wide = false>
void emulated_solver(const SolverCall& call) {
  call_batched<T>(Wide ? wide_gpu : EmulatedGpu{}, call);
}

const SolverSubject emulated_solvers[] = {
    {kind_of<double>(), emulated_solver<double>},
    TESSERA_MORE_EMULATED({kind_of<ComplexFloat>(), emulated_solver<ComplexFloat, true>})};

TESSERA_RUN_SUITE(Emulated, Solvers, emulated_solvers);
TESSERA_RUN_SUITE(Emulated, SolverSizes, emulated_solvers);

}  // namespace
}  // namespace kernel_tests

#endif
