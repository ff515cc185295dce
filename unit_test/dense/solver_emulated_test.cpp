// The GPU kernels of the dense solvers, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/solver_suite.hpp"

namespace kernel_tests {
namespace {

const SolverSubject emulated_solvers[] = {
    {kind_of<double>(), [](const SolverCall& call) { call_batched<double>(EmulatedGpu{}, call); }},
    {kind_of<ComplexFloat>(),
     [](const SolverCall& call) { call_batched<ComplexFloat>(wide_gpu, call); }}};

TESSERA_RUN_SUITE(Emulated, Solvers, emulated_solvers);
TESSERA_RUN_SUITE(Emulated, SolverSizes, emulated_solvers);

}  // namespace
}  // namespace kernel_tests

#endif
