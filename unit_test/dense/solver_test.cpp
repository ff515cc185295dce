// The batched dense solvers, and what they refuse.

#include "support/operands.hpp"
#include "support/out_of_place.hpp"
#include "support/solver_suite.hpp"

namespace kernel_tests {
namespace {

template <class... T>
std::vector<SolverSubject> batched_solvers() {
  return {{kind_of<T>(), [](const SolverCall& call) { call_batched<T>(Exec(), call); }}...};
}

TESSERA_RUN_SUITE(
    Batched, Solvers,
    (batched_solvers<double, ComplexFloat TESSERA_MORE_SCALARS(, float, ComplexDouble)>()));
TESSERA_RUN_SUITE(
    Batched, SolverSizes,
    (batched_solvers<double, ComplexFloat TESSERA_MORE_SCALARS(, float, ComplexDouble)>()));

TEST(BatchedSolvers, WorkOutOfPlace) { check_out_of_place<Exec::memory_space>(Exec()); }

using SolverArguments = Operands;

TEST_F(SolverArguments, ExtentsMustFitAndOutputsLieApart) {
  namespace batched = tessera::batched;
  const Exec exec;
  const auto A = batch(2, 4, 4);
  const auto tall = batch(2, 4, 3);
  const auto B = matrix(2, 4);
  const auto longer = matrix(2, 5);
  const auto pivots = matrix<int>(2, 4);
  const auto info = vector<int>(2);
  constexpr Uplo lower = Uplo::lower;
  EXPECT_TRUE(
      refused([&] { batched::gesv(exec, tall, pivots, B, info); }, {"gesv", "4x3", "square"}));
  EXPECT_TRUE(refused([&] { batched::gesv(exec, A, pivots, longer, info); }, {"4x4", "5 rows"}));
  EXPECT_TRUE(refused([&] { batched::gesv(exec, A, pivots, A, info); }, {"overlaps"}));
  EXPECT_TRUE(refused([&] { batched::invert(exec, tall, info); }, {"invert", "square"}));
  EXPECT_TRUE(refused([&] { batched::invert(exec, batch(0, 8193, 8193), vector<int>(0)); },
                      {"8193", "8192"}));
  EXPECT_TRUE(
      refused([&] { batched::potrf(exec, lower, A, vector<int>(3)); }, {"potrf", "info has 3"}));
  EXPECT_TRUE(refused([&] { batched::potrs(exec, lower, A, matrix(3, 4)); }, {"potrs", "B has 3"}));
  EXPECT_TRUE(refused([&] { batched::posv(exec, lower, A, longer, info); }, {"posv", "5 rows"}));
  EXPECT_TRUE(
      refused([&] { batched::trsm(exec, Side::right, lower, Op::none, Diag::unit, 1, A, tall); },
              {"trsm", "4x4", "3 columns"}));
  EXPECT_TRUE(refused([&] { batched::gemv(exec, Op::none, 1, tall, B, 0, B); },
                      {"gemv", "4x3", "X has length 4"}));
  EXPECT_TRUE(
      refused([&] { batched::gemv(exec, Op::none, 1, A, B, 0, longer); }, {"Y has length 5"}));
  EXPECT_TRUE(refused([&] { batched::gemv(exec, Op::none, 1, A, B, 0, B); }, {"Y overlaps X"}));
  EXPECT_TRUE(refused([&] { batched::geqrf(exec, A, matrix(2, 3)); }, {"geqrf", "tau has 3"}));
  EXPECT_TRUE(refused([&] { batched::unmqr(exec, Side::left, Op::none, tall, B, longer); },
                      {"unmqr", "5 rows"}));
  EXPECT_TRUE(refused([&] { batched::gels(exec, batch(2, 4, 5), B, info); },
                      {"gels", "4x5", "as many rows"}));
}

TEST(SolverViews, APivotThatIsNotARowShowsInItsMemberAlone) {
  const Kokkos::View<double***> A("A", 3, 1, 1);
  const Kokkos::View<std::int64_t**> pivots("pivots", 3, 1);
  const Kokkos::View<double**> B("B", 3, 1);
  Kokkos::deep_copy(A, 2);
  Kokkos::deep_copy(B, 6);
  Kokkos::deep_copy(Kokkos::subview(pivots, 1, 0), std::int64_t{1} << 32);
  tessera::batched::getrs(Exec(), Op::none, A, pivots, B);
  const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, B);
  EXPECT_EQ(x(0, 0), 3);
  EXPECT_TRUE(std::isnan(x(1, 0)));
  EXPECT_EQ(x(2, 0), 3);
}

}  // namespace
}  // namespace kernel_tests
