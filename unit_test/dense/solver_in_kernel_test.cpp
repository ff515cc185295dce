// The serial:: and team:: dense solvers inside a user's kernel.

#include "support/in_kernel.hpp"
#include "support/operands.hpp"
#include "support/solver_suite.hpp"

namespace kernel_tests {
namespace {

template <class T>
struct OneSolver {
  explicit OneSolver(const SolverCall& call)
      : solver(call.solver),
        uplo(call.uplo),
        op(call.op),
        side(call.side),
        diag(call.diag),
        pivoting(call.pivoting),
        alpha(call.alpha.as<T>()),
        beta(call.beta.as<T>()),
        A(call.A.batch<T>()),
        B(call.B.batch<T>()),
        vectors(call.vector.matrix<T>()),
        pivots(call.pivots.matrix<int>()) {}

  KOKKOS_FUNCTION int operator()(int p) const { return alone(p, matrix_of(A, p)); }

  template <class Matrix>
  KOKKOS_FUNCTION int alone(int p, const Matrix& a) const {
    namespace serial = tessera::serial;
    using enum Solver;
    const auto b = matrix_of(B, p);
    const auto v = row_of(vectors, p);
    const auto swaps = row_of(pivots, p);
    const tessera::NoPivoting none;
    if (solver == getrf) return pivoting ? serial::getrf(a, swaps) : serial::getrf(a, none);
    if (solver == getrs)
      return pivoting ? serial::getrs(op, a, swaps, b) : serial::getrs(op, a, none, b);
    if (solver == gesv) return pivoting ? serial::gesv(a, swaps, b) : serial::gesv(a, none, b);
    if (solver == invert) return serial::invert(a);
    if (solver == potrf) return serial::potrf(uplo, a);
    if (solver == potrs) return serial::potrs(uplo, a, b);
    if (solver == posv) return serial::posv(uplo, a, b);
    if (solver == trsm) return serial::trsm(side, uplo, op, diag, alpha, a, b);
    if (solver == gemv)
      return serial::gemv(op, alpha, a, v, beta, Kokkos::subview(b, Kokkos::ALL, 0));
    if (solver == geqrf) return serial::geqrf(a, v);
    return solver == unmqr ? serial::unmqr(side, op, a, v, b) : serial::gels(a, b);
  }

  template <class Member>
  KOKKOS_FUNCTION int operator()(int p, const Member& member) const {
    namespace team = tessera::team;
    const auto a = matrix_of(A, p);
    using enum Solver;
    const auto b = matrix_of(B, p);
    const auto v = row_of(vectors, p);
    const auto swaps = row_of(pivots, p);
    const tessera::NoPivoting none;
    if (solver == getrf)
      return pivoting ? team::getrf(member, a, swaps) : team::getrf(member, a, none);
    if (solver == getrs)
      return pivoting ? team::getrs(member, op, a, swaps, b) : team::getrs(member, op, a, none, b);
    if (solver == gesv)
      return pivoting ? team::gesv(member, a, swaps, b) : team::gesv(member, a, none, b);
    if (solver == invert) return team::invert(member, a);
    if (solver == potrf) return team::potrf(member, uplo, a);
    if (solver == potrs) return team::potrs(member, uplo, a, b);
    if (solver == posv) return team::posv(member, uplo, a, b);
    if (solver == trsm) return team::trsm(member, side, uplo, op, diag, alpha, a, b);
    if (solver == gemv)
      return team::gemv(member, op, alpha, a, v, beta, Kokkos::subview(b, Kokkos::ALL, 0));
    if (solver == geqrf) return team::geqrf(member, a, v);
    return solver == unmqr ? team::unmqr(member, side, op, a, v, b) : team::gels(member, a, b);
  }

  template <class Batch>
  KOKKOS_FUNCTION static auto row_of(const Batch& batch, int p) {
    return Kokkos::subview(batch, batch.extent(0) == 1 ? 0 : p, Kokkos::ALL);
  }

  Solver solver;
  Uplo uplo;
  Op op;
  Side side;
  Diag diag;
  bool pivoting;
  T alpha;
  T beta;
  Strided<T***> A;
  Strided<T***> B;
  Strided<T**> vectors;
  Strided<int**> pivots;
};

template <class Body, Workers W>
void solve_in_kernel(const SolverCall& call) {
  call.has_info() ? run_in_kernel(W, Body(call), call.info)
                  : require_status(0, W, call.count, Body(call));
}

template <Workers W>
std::vector<SolverSubject> solvers_in_kernel() {
  return {{kind_of<double>(), solve_in_kernel<OneSolver<double>, W>},
          {kind_of<ComplexFloat>(), solve_in_kernel<OneSolver<ComplexFloat>, W>}};
}

TESSERA_RUN_SUITE(Serial, Solvers, solvers_in_kernel<Workers::serial>());
TESSERA_RUN_SUITE(Team, Solvers, solvers_in_kernel<Workers::team>());

/// The matrix as a View with static extents.
struct StaticSolver {
  static constexpr int order = 4;
  OneSolver<double> solver;

  explicit StaticSolver(const SolverCall& call) : solver(call) {}

  KOKKOS_FUNCTION int operator()(int p) const {
    using Matrix = Kokkos::View<double[order][order], Kokkos::LayoutRight, Kokkos::AnonymousSpace>;
    return solver.alone(p, Matrix(&solver.A(p, 0, 0)));
  }
};

TEST(SolversInKernel, ViewsWithStaticExtents) {
  const SolverSubject subject{kind_of<double>(), solve_in_kernel<StaticSolver, Workers::serial>};
  for (const Solver solver : every_solver) {
    for (const Oddity oddity : {Oddity::none, Oddity::zero_column}) {
      const SolverCase what{.solver = solver,
                            .m = StaticSolver::order,
                            .count = 9,
                            .sides = 2,
                            .uplo = Uplo::upper,
                            .oddity = oddity};
      EXPECT_TRUE((oddity != Oddity::none && !what.has_info()) ? AssertionSuccess()
                                                               : verify(subject, what))
          << what;
    }
  }
}

using SolverStatus = Operands;

TEST_F(SolverStatus, NamesTheViewThatDoesNotFitAndNothingIsWritten) {
  using enum Solver;
  const auto expect_status = [&](int status, Solver solver, Index m, Index n, Index rows,
                                 Index steps) {
    OneSolver<double> body(SolverCall(kind_of<double>(), {.solver = solver, .m = 0}));
    body.A = batch(2, m, n);
    body.B = batch(2, rows, 1);
    body.vectors = matrix(2, steps);
    body.pivots = matrix<int>(2, steps);
    for (const Workers workers : {Workers::serial, Workers::team})
      EXPECT_NO_THROW(require_status(status, workers, 2, body)) << static_cast<int>(solver);
  };
  for (const Solver solver : {getrs, gesv, invert, potrf, potrs, posv, trsm, gels})
    expect_status(-1, solver, 4, 5, 4, 4);
  expect_status(-1, invert, 257, 257, 0, 0);
  for (const Solver solver : {getrf, getrs, gesv, gemv, geqrf, unmqr})
    expect_status(-2, solver, 4, 4, 4, 3);
  for (const Solver solver : {potrs, posv, trsm, gels}) expect_status(-2, solver, 4, 4, 5, 4);
  for (const Solver solver : {getrs, gesv, gemv, unmqr}) expect_status(-3, solver, 4, 4, 5, 4);
  EXPECT_TRUE(nothing_written());
}

}  // namespace
}  // namespace kernel_tests
