// The GPU kernels of the dense solvers, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/out_of_place.hpp"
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

TEST(EmulatedSolvers, WorkOutOfPlace) { check_out_of_place<Kokkos::HostSpace>(EmulatedGpu{}); }

/// getrf with no pivoting, or trsm from the left, as the first warp of a user's team runs it.
void solve_in_warp(const SolverCall& call) {
  using namespace tessera::detail;
  const auto a = batch_ref(call.A.batch<double>());
  const auto b = batch_ref(call.B.batch<double>());
  emulate("team::solver", {call.count, warp_lanes}, warp_lanes, [&](const EmulatedTeam& team) {
    const EmulatedWarps warps{team, 1};
    const Index p = team.index;
    if (call.solver == Solver::getrf) {
      call.info.vector<int>()(p) = kernel::InTeam<int>::in_warp(
          warps, kernel::FactorLu<true>{}, a[p], a[p].columns(0, 0), kernel::no_pivots());
    } else {
      const kernel::SolveTriangular<double> solve{
          kernel::triangle_of(Side::left, call.uplo, call.op, call.diag), 1};
      kernel::InTeam<int>::in_warp(warps, solve, kernel::as_lower(call.uplo, a[p]), b[p],
                                   kernel::no_pivots());
    }
  });
}

TEST(EmulatedWarps, FactorWithoutPivotingAndSubstitute) {
  const SolverSubject subject{kind_of<double>(), solve_in_warp};
  for (const Index n : {1, 4, 5, 11, 32}) {
    const SolverCase cases[] = {
        {.solver = Solver::getrf, .m = n, .pivoting = false},
        {.solver = Solver::getrf, .m = n, .n = n + 6, .pivoting = false},
        {.solver = Solver::getrf, .m = n, .n = (n + 1) / 2, .pivoting = false},
        {.solver = Solver::getrf, .m = n / 2, .n = n, .pivoting = false},
        {.solver = Solver::getrf, .m = n, .pivoting = false, .oddity = Oddity::zero_column},
        {.solver = Solver::trsm, .m = n, .count = 1},
        {.solver = Solver::trsm, .m = n, .count = 1, .sides = n, .uplo = Uplo::upper},
        {.solver = Solver::trsm, .m = n, .count = 1, .sides = 35, .uplo = Uplo::upper}};
    for (const SolverCase& what : cases) EXPECT_TRUE(verify(subject, what)) << what;
  }
}

}  // namespace
}  // namespace kernel_tests

#endif
