#include "tessera/krylov.hpp"

#include "support/events.hpp"
#include "support/krylov_suite.hpp"
#include "support/suite.hpp"
#include "tessera/preconditioners.hpp"
#include "tessera/spmv_plan.hpp"

namespace tessera::sparse_test {
namespace {

using Doubles = Kokkos::View<double*>;

/// A chain of blocks of 2, Hermitian and positive definite unless there is a wind.
template <class T = double>
BsrMatrix<T> chain(int blocks, double wind = 0, double diagonal = 2.5) {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<T> values;
  for (int row = 0; row < blocks; ++row) {
    for (int column = std::max(row - 1, 0); column < std::min(row + 2, blocks); ++column) {
      const double side = column - row;
      const kernel_tests::Exact own{side == 0 ? diagonal + row % 7 / 8.0 : -1 + wind * side,
                                    side / 8};
      const kernel_tests::Exact mixed{side == 0 ? 0.125 : 0};
      for (const auto& entry : {own, mixed, mixed, own}) values.push_back(entry.template as<T>());
      columns.push_back(column);
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return {blocks, blocks, 2, to_view(offsets), to_view(columns), to_view(values)};
}

BsrMatrix<double> one_block(const std::vector<double>& values) {
  return matrix_of(1, 1, static_cast<int>(std::lround(std::sqrt(values.size()))), {0, 1}, {0},
                   values);
}

template <class T = double>
Kokkos::View<T*> wavy(std::int64_t n, long double scale = 1) {
  std::vector<T> items(n);
  for (int i = 0; i < n; ++i)
    items[i] = kernel_tests::Exact{scale * std::sin(i + 1), scale * std::cos(3 * i)}.as<T>();
  return to_view(items);
}

/// |b - A x| / |b| in long double.
template <class T>
double residual_of(const BsrMatrix<T>& A, const Kokkos::View<T*>& b, const Kokkos::View<T*>& x) {
  using Wide = std::complex<long double>;
  const auto xs = to_vector(x);
  std::vector<Wide> r;
  for (const T& entry : to_vector(b)) r.emplace_back(widened(entry));
  const auto square = [&] {
    return std::accumulate(r.begin(), r.end(), 0.0L,
                           [](long double sum, Wide entry) { return sum + std::norm(entry); });
  };
  const long double b_square = square();
  for (const auto& [at, value] : entries_of(A))
    r[at.first] -= Wide(value) * Wide(widened(xs[at.second]));
  return static_cast<double>(std::sqrt(square() / b_square));
}

class Krylov : public testing::TestWithParam<KrylovMethod> {
 protected:
  static double wind() { return GetParam() == KrylovMethod::cg ? 0 : 0.5; }

  template <class M = NoPreconditioner>
  static SolveResult solve(const BsrMatrix<double>& A, const Doubles& b, const Doubles& x,
                           const SolveOptions& options = {}, M&& preconditioner = {}) {
    const SolveResult result = solve_by(GetParam(), options, A, preconditioner, b, x);
    EXPECT_EQ(result.converged, result.reason == StopReason::converged);
    return result;
  }

  template <class T>
  static void expect_solves(int blocks, double tolerance) {
    const auto A = chain<T>(blocks, wind());
    const auto b = wavy<T>(A.rows());
    const Kokkos::View<T*> x("x", A.rows());
    const auto result = solve_by(GetParam(), {.tolerance = tolerance, .restart = 7}, A,
                                 BlockJacobi(Exec(), A), b, x);
    EXPECT_EQ(result.reason, StopReason::converged);
    EXPECT_LT(result.iterations, 100);
    EXPECT_LE(result.residual, tolerance);
    EXPECT_NEAR(result.residual, residual_of(A, b, x), tolerance / 100);
  }
};

TEST_P(Krylov, SolvesInEveryScalar) {
  expect_solves<double>(4099, 1e-12);
  expect_solves<kernel_tests::ComplexFloat>(37, 1e-4);
  TESSERA_MORE_SCALARS(expect_solves<float>(37, 1e-4); expect_solves<Complex>(1100, 1e-12);)
}

TEST_P(Krylov, TakesOneStepWithAnExactPreconditioner) {
  const auto A = chain(50, wind());
  const auto result = solve(A, wavy(100), Doubles("x", 100), {}, BlockIlu(Exec(), A));
  EXPECT_TRUE(result.converged);
  EXPECT_EQ(result.iterations, 1);
}

TEST_P(Krylov, TakesAStepForEachDistinctEigenvalue) {
  const auto A = one_block({1, 0, 0, 0, 2, 0, 0, 0, 5});
  EXPECT_EQ(solve(A, wavy(3), Doubles("x", 3)).iterations, 3);
}

TEST_P(Krylov, TakesAnyOperatorAndStridedVectors) {
  struct MatrixFree {
    BsrMatrix<double> matrix;
    int calls = 0;
    void apply(const Doubles& x, const Doubles& y) {
      ++calls;
      spmv(Exec(), Op::none, 1, matrix, x, 0, y);
    }
  };
  const auto A = chain(20, wind());
  const auto b = wavy(40);
  const Doubles x("x", 40);
  MatrixFree own{A};
  const Kokkos::View<double**, Kokkos::LayoutRight> pairs("pairs", 40, 2);
  const auto strided = Kokkos::subview(pairs, Kokkos::ALL, 1);
  EXPECT_TRUE(solve_by(GetParam(), {}, own, NoPreconditioner{}, b, strided).converged);
  EXPECT_GT(own.calls, 2);
  Kokkos::deep_copy(x, strided);
  EXPECT_LE(residual_of(A, b, x), 1e-8);

  const Doubles by_lambdas("by_lambdas", 40);
  const auto product = [&](const Doubles& from, const Doubles& to) { own.apply(from, to); };
  const auto identity = [](const auto& from, const auto& to) {
    Kokkos::deep_copy(Exec(), to, from);
  };
  EXPECT_TRUE(solve_by(GetParam(), {}, product, identity, b, by_lambdas).converged);
  EXPECT_LE(residual_of(A, b, by_lambdas), 1e-8);

  const auto again =
      solve_by(GetParam(), {}, SpmvPlan(Exec(), Op::none, A), NoPreconditioner{}, b, x);
  EXPECT_TRUE(again.converged);
  EXPECT_EQ(again.iterations, 0);
}

TEST_P(Krylov, SolvesAtTheEndsOfTheRange) {
  const auto A = chain(20, wind());
  for (const long double scale : {1e-300L, 1e-160L, 1e160L, 1e300L}) {
    const auto b = wavy(40, scale);
    const Doubles x("x", 40);
    EXPECT_TRUE(solve(A, b, x).converged) << scale;
    EXPECT_LE(residual_of(A, b, x), 1e-8) << scale;
  }
}

TEST_P(Krylov, GivesZeroForZero) {
  const auto x = to_view<double>({1, std::nan("")});
  EXPECT_TRUE(solve(chain(1), Doubles("b", 2), x).converged);
  EXPECT_THAT(to_vector(x), ElementsAre(0, 0));
  EXPECT_TRUE(solve({}, {}, {}).converged);
}

TEST_P(Krylov, ReportsEachStepUpToTheLimit) {
  const auto A = chain(50, wind());
  const auto b = wavy(100);
  const Doubles x("x", 100);
  EXPECT_EQ(solve(A, b, x, {.max_iterations = 0}).reason, StopReason::step_limit);
  std::vector<int> steps;
  double estimate = 0;
  const auto result =
      solve(A, b, x, {.max_iterations = 3, .on_step = [&](int step, double residual) {
                        steps.push_back(step);
                        estimate = residual;
                      }});
  EXPECT_EQ(result.reason, StopReason::step_limit);
  EXPECT_THAT(steps, ElementsAre(1, 2, 3));
  EXPECT_NEAR(result.residual, residual_of(A, b, x), 1e-14);
  EXPECT_NEAR(result.residual, estimate, 1e-14);
}

TEST_P(Krylov, StagnatesShortOfAToleranceBelowRounding) {
  const auto result = solve(chain(50, wind()), wavy(100), Doubles("x", 100), {.tolerance = 1e-30});
  EXPECT_EQ(result.reason, StopReason::stagnation);
  EXPECT_LT(result.residual, 1e-15);
}

TEST_P(Krylov, StopsAtANotANumberAndKeepsX) {
  struct Poison {
    static void apply(const Doubles& /*r*/, const Doubles& z) {
      Kokkos::deep_copy(z, std::nan(""));
    }
  };
  const auto x = to_view<double>({1, 2});
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    EXPECT_EQ(solve(chain(1), to_view<double>({1, bad}), x).reason, StopReason::not_a_number);
    EXPECT_EQ(solve(one_block({1, 0, 0, bad}), wavy(2), x).reason, StopReason::not_a_number);
  }
  EXPECT_EQ(solve(chain(1), wavy(2), x, {}, Poison{}).reason, StopReason::not_a_number);
  EXPECT_THAT(to_vector(x), ElementsAre(1, 2));
}

TEST_P(Krylov, NeverConvergesWhereThereIsNoSolution) {
  const auto result = solve(one_block({1, 0, 0, 0}), to_view<double>({0, 1}), Doubles("x", 2));
  EXPECT_EQ(result.reason,
            GetParam() == KrylovMethod::cg ? StopReason::indefinite : StopReason::breakdown);
  EXPECT_EQ(result.residual, 1);
}

TEST_P(Krylov, WaitsOnceAStepAndAllocatesNothingInAWorkspace) {
  const auto A = chain(50, wind());
  const auto b = wavy(100);
  const BlockJacobi jacobi(Exec(), A);
  KrylovWorkspace workspace;
  const auto events = [&](int steps) {
    const Doubles x("x", 100);
    return kernel_tests::Events::during(
        [&] { solve(A, b, x, {.max_iterations = steps, .workspace = &workspace}, jacobi); });
  };
  const auto longer = events(7);
  const auto shorter = events(3);
  EXPECT_EQ(longer.fences.size() - shorter.fences.size(), 4U);
  EXPECT_THAT(shorter.allocations, ElementsAre());
}

TEST_P(Krylov, RefusesBadArguments) {
  const auto A = chain(2);
  const auto b = wavy(4);
  const Doubles x("x", 4);
  EXPECT_THAT([&] { solve(A, wavy(3), x); }, throws_with("b has 3 entries but x has 4"));
  EXPECT_THAT([&] { solve(chain(3), b, x); }, throws_with("A is 6x6 but x has 4"));
  EXPECT_THAT([&] { solve(A, b, b); }, throws_with("overlap"));
  EXPECT_THAT([&] { solve(A, b, x, {.tolerance = std::nan("")}); }, throws_with("tolerance"));
  EXPECT_THAT([&] { solve(A, b, x, {.max_iterations = -1}); }, throws_with("max_iterations"));
  KrylovWorkspace workspace;
  const auto nested = [&](int, double) { solve(A, b, Doubles("y", 4), {.workspace = &workspace}); };
  EXPECT_THAT([&] { solve(A, b, x, {.on_step = nested, .workspace = &workspace}); },
              throws_with("the workspace is in use"));
  EXPECT_TRUE(solve(A, b, x, {.workspace = &workspace}).converged);
}

TESSERA_FOR_EACH_METHOD(Krylov);

TEST(Cg, FindsAnIndefiniteMatrix) {
  const auto result =
      cg(Exec(), chain(50, 0, 0.5), NoPreconditioner{}, wavy(100), Doubles("x", 100));
  EXPECT_EQ(result.reason, StopReason::indefinite);
}

TEST(Gmres, StagnatesOnAShiftUnlessItsCycleIsLongEnough) {
  const auto shift = one_block({0, 0, 1, 1, 0, 0, 0, 1, 0});
  const auto solve = [&](int restart) {
    return gmres(Exec(), shift, NoPreconditioner{}, to_view<double>({1, 0, 0}), Doubles("x", 3),
                 {.restart = restart});
  };
  EXPECT_EQ(solve(2).reason, StopReason::stagnation);
  EXPECT_EQ(solve(3).reason, StopReason::converged);
  EXPECT_THAT([&] { solve(0); }, throws_with("restart is 0"));
}

TEST(Gmres, TakesAPreconditionerThatChanges) {
  struct InnerSolve {
    BsrMatrix<double> matrix;
    void apply(const Doubles& r, const Doubles& z) const {
      Kokkos::deep_copy(z, 0);
      EXPECT_TRUE(
          bicgstab(Exec(), matrix, NoPreconditioner{}, r, z, {.tolerance = 0.01}).converged);
    }
  };
  const auto A = chain(50, 0.5);
  const auto result = gmres(Exec(), A, InnerSolve{A}, wavy(100), Doubles("x", 100));
  EXPECT_TRUE(result.converged);
  EXPECT_LE(result.iterations, 4);
}

TEST(Gmres, KeepsItsBasisOrthogonalOverALongCycle) {
  constexpr int n = 60;
  // A reflection spreads the eigenvalues over all the rows, so that no scaling can gather them.
  const auto reflection = [](int i, int j) { return (i == j) - 2.0 / n; };
  std::vector<double> values(n * n);
  for (int place = 0; place < n * n; ++place) {
    for (int k = 0; k < n; ++k)
      values[place] +=
          reflection(place / n, k) * std::pow(1e9, k / (n - 1.0)) * reflection(k, place % n);
  }
  const auto result = gmres(Exec(), one_block(values), NoPreconditioner{}, wavy(n), Doubles("x", n),
                            {.tolerance = 1e-6, .restart = n});
  EXPECT_TRUE(result.converged);
  EXPECT_LE(result.iterations, n);
}

}  // namespace
}  // namespace tessera::sparse_test
