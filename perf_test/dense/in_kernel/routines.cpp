// The descriptors of dense routines inside a user's kernel.

#include "dense/solvers/problem.hpp"
#include "device/operations.hpp"
#include "device/runtime.hpp"
#include "device/views.hpp"
#include "in_kernel/calls.hpp"

namespace tessera::bench::dense_in_kernel {
namespace {

using namespace library;
using in_kernel::Call;

/// The check reads pivots even where a routine writes none.
struct NoSwaps {
  Strided<int**> pivots;

  KOKKOS_FUNCTION void operator()(Index p) const {
    for (int k = 0; k < pivots.extent_int(1); ++k) pivots(p, k) = k;
  }
};

struct Reciprocals {
  Strided<double**> from;
  Strided<double**> to;

  KOKKOS_FUNCTION void operator()(Index p) const {
    for (int k = 0; k < from.extent_int(1); ++k) to(p, k) = 1 / from(p, k);
  }
};

/// A call on the problem's operands. Taus pass through `reciprocals`, if the call wants those.
struct Caller {
  DenseProblem problem;
  Array work;
  Array reciprocals;

  void invert(const Array& from, const Array& to) const {
    Kokkos::parallel_for("bench::reciprocals", device::Range(0, from.batch),
                         Reciprocals{columns_view<double>(from), columns_view<double>(to)});
  }

  /// `factor` makes the factors that a solve takes.
  Entry enter(const Call& call, const Call& factor) const {
    const bool reflects = problem.solver == Solver::geqrf || problem.solver == Solver::unmqr;
    const bool converts = reflects && call.has_reciprocal_taus;
    in_kernel::Operands operands{problem.shape.layout, problem.a, problem.b, problem.x,
                                 problem.steps,        work};
    if (problem.solver == Solver::gels) operands.x = problem.sides;
    Entry entry = problem.entry([&](Solver /*solver*/) { factor.launch(operands); });
    if (converts) {
      operands.steps = reciprocals;
      invert(problem.steps, reciprocals);
      entry.check.verify = [*this, verify = entry.check.verify] {
        if (problem.solver == Solver::geqrf) invert(reciprocals, problem.steps);
        return verify();
      };
    }
    entry.run = [=] { call.launch(operands); };
    return entry;
  }
};

/// `factor` names the call whose factors a solve takes.
Routine describe(const std::string& name, Solver solver, const char* factor = "serial_lu") {
  const auto prepare = [=](const SolverCase& shape) {
    const DenseProblem problem(solver, shape, 0);
    const auto allocate = [&](Index rows, Index cols) {
      return device::allocate(shape.type, shape.batch, rows, cols, shape.layout);
    };
    // Only Kokkos Kernels' gesv takes a workspace with gaps.
    const Index room = solver == Solver::invert ? shape.n * shape.n : std::max(shape.n, shape.nrhs);
    const Array work = solver == Solver::gels ? allocate(shape.n, shape.n + 4)
                                              : device::allocate(shape.type, shape.batch, room, 1);
    if (solver == Solver::invert) {  // It does not pivot.
      Array diagonal = problem.given.window(0, shape.n, 0, 1);
      diagonal.row_stride += diagonal.col_stride;
      device::shift_real_parts(diagonal, 6.0 * static_cast<double>(shape.n) + 6);
    }
    if (problem.steps.type != shape.type)
      Kokkos::parallel_for("bench::no_swaps", device::Range(0, shape.batch),
                           NoSwaps{columns_view<int>(problem.steps)});
    return [caller = Caller{problem, work, allocate(shape.n, 1)},
            factors = in_kernel::native_calls().find(factor)->second](const Call& call) {
      return caller.enter(call, factors);
    };
  };
  Routine routine = in_kernel::describe(name, describe_dense(name, solver, false, {}), prepare);
  routine.has_one_side |= name.ends_with("trsv") || name == "serial_getrs" || name == "serial_gesv";
  return routine;
}

const Register described{describe("serial_gemm", Solver::gemm),
                         describe("team_gemm", Solver::gemm),
                         describe("serial_gemv", Solver::gemv),
                         describe("team_gemv", Solver::gemv),
                         describe("serial_lu", Solver::getrf),
                         describe("team_lu", Solver::getrf),
                         describe("serial_solve_lu", Solver::getrs),
                         describe("team_solve_lu", Solver::getrs),
                         describe("serial_unpivoted", Solver::gesv),
                         describe("team_unpivoted", Solver::gesv),
                         describe("serial_inverse_lu", Solver::invert),
                         describe("team_inverse_lu", Solver::invert),
                         describe("serial_trsm", Solver::trsm),
                         describe("team_trsm", Solver::trsm),
                         describe("serial_trsv", Solver::trsm),
                         describe("team_trsv", Solver::trsm),
                         describe("serial_geqrf", Solver::geqrf),
                         describe("team_geqrf", Solver::geqrf),
                         describe("serial_unmqr", Solver::unmqr, "serial_geqrf"),
                         describe("team_unmqr", Solver::unmqr, "serial_geqrf"),
                         describe("serial_getrf", Solver::getrf),
                         describe("serial_getrs", Solver::getrs, "serial_getrf"),
                         describe("serial_gesv", Solver::gels),  // Only the solution is checked.
                         describe("team_gesv", Solver::gesv)};

}  // namespace
}  // namespace tessera::bench::dense_in_kernel
