// The benchmark's checks must catch one wrong entry.

#include <gmock/gmock.h>

#include "banded/lu/problem.hpp"
#include "dense/gemm/sweep.hpp"
#include "dense/solvers/problem.hpp"
#include "device/library.hpp"
#include "device/operations.hpp"
#include "device/runtime.hpp"

namespace tessera::bench {
namespace {

class BenchVerification : public testing::Test {
 protected:
  static void SetUpTestSuite() { runtime.emplace(0, std::size_t{256} << 20); }
  static void TearDownTestSuite() { runtime.reset(); }

  static inline std::optional<device::Runtime> runtime;
};

void corrupt(const Array& array, Index matrix, Index row, Index col) {
  double* const entry = array.as<double>() + matrix / array.lanes * array.batch_stride +
                        matrix % array.lanes + row * array.row_stride + col * array.col_stride;
  double value = 0;
  device::download(&value, entry, sizeof(value));
  value += 1e-6;
  device::upload(entry, &value, sizeof(value));
}

/// Races a correct product beside one that spoils an entry of a matrix.
void expect_corruption_to_show(const GemmCase& shape, Index matrix) {
  const device::Scope scope;
  const GemmProblem problem = allocate(shape);
  const Check check = prepare(problem);
  const library::Call call = library::gemm(problem, {});
  const auto spoiled = [&] {
    device::seconds_of(call.run);
    corrupt(problem.c, matrix, shape.m - 1, 1);
  };
  const auto rows = race({{"tessera", "correct", [&] { return call.with(check); }},
                          {"tessera", "spoiled", [&] { return Entry{spoiled, check}; }}},
                         {.repeats = 1, .calls = 1});
  EXPECT_TRUE(rows[0].is_timed()) << rows[0].note;
  EXPECT_EQ(rows[1].status, Status::wrong);
  EXPECT_TRUE(rows[1].is_fault());
}

TEST_F(BenchVerification, CatchesOneWrongEntryInPlainAndPackedBatches) {
  constexpr Index batch = 5003;
  for (const char* operands : {"plain", "packed"}) {
    for (const char* layout : {"right", "left", "batch_last"}) {
      // The last matrix is in the sample that the host recomputes; the second is not.
      for (const Index matrix : {batch - 1, Index{1}}) {
        SCOPED_TRACE(testing::Message() << operands << ' ' << layout << ", matrix " << matrix);
        expect_corruption_to_show(
            {.layout = layout, .operands = operands, .m = 5, .n = 4, .k = 3, .batch = batch},
            matrix);
      }
    }
  }
}

TEST_F(BenchVerification, CatchesOneWrongEntryOfABandLuFactorOrSolution) {
  constexpr Index batch = 5003;
  for (const Index nrhs : {0, 1}) {
    for (const Index matrix : {batch - 1, Index{1}, Index{-1}}) {
      const device::Scope scope;
      // With n = 1 a matrix is its own factor, and x = b / a.
      const LuProblem problem({.n = 1, .nrhs = nrhs, .batch = batch}, 0);
      device::fill_zero(problem.pivots);
      const Entry entry = problem.entry([] {}, [] {});
      entry.check.reset();
      if (nrhs > 0) {
        std::vector<double> a(batch);
        std::vector<double> x(batch);
        device::download(a.data(), problem.a.data, batch * sizeof(double));
        device::download(x.data(), problem.b.data, batch * sizeof(double));
        std::ranges::transform(x, a, x.begin(), std::divides{});
        device::upload(problem.b.data, x.data(), batch * sizeof(double));
      }
      if (matrix < 0) {
        EXPECT_LT(entry.check.verify(), 1e-15);
      } else {
        corrupt(nrhs > 0 ? problem.b : problem.a, matrix, 0, 0);
        EXPECT_THROW(entry.check.verify(), WrongResult);
      }
    }
  }
}

TEST_F(BenchVerification, CatchesOneWrongEntryOfADenseFactor) {
  const device::Scope scope;
  const DenseProblem problem(Solver::getrf, {.n = 1, .batch = 5003}, 0);  // Each is its own factor.
  device::fill_zero(problem.steps);
  const Check check = problem.entry([](Solver /*solver*/) {}).check;
  check.reset();
  EXPECT_EQ(check.verify(), 0);
  corrupt(problem.a, 1, 0, 0);
  EXPECT_THROW(check.verify(), WrongResult);
}

TEST_F(BenchVerification, PassesADenseSolverOnlyOnceItHasRun) {
  for (const auto& [name, routine] : routines()) {
    if (routine.structure != Structure::dense || routine.is_in_kernel) continue;
    SCOPED_TRACE(name);
    const device::Scope scope;
    const Entry entry =
        routine.contenders({.n = 5, .nrhs = routine.solves ? 1 : 0, .batch = 503}, false)[0]
            .enter();
    entry.check.reset();
    EXPECT_THROW(entry.check.verify(), WrongResult);
    device::seconds_of(entry.run);
    EXPECT_LT(entry.check.verify(), 1e-14);
  }
}

}  // namespace
}  // namespace tessera::bench
