// gels on weighted rows, dependent columns and the ends of the range.

#include "support/direct_solvers.hpp"

namespace kernel_tests {
namespace {

class LeastSquares : public testing::TestWithParam<DirectSolver> {
 protected:
  const Kind& kind = GetParam().kind;
  const long double unit = kind.unit_roundoff();

  Outcome solve(const Dense& a, const Dense& b) const {
    return GetParam().run({kind, a, b, {}, 5});
  }

  void expect_solved(const UnkindSystem& system, long double bound) const {
    const Outcome outcome = solve(system.a, system.b());
    ASSERT_EQ(outcome.info, 0);
    EXPECT_LT(system.error_of(outcome.x), bound);
  }

  Dense random_matrix(Draw& draw, Index rows, Index cols) const {
    return Dense::of(rows, cols, [&](Index, Index) { return draw.value(kind); });
  }
};

TEST_P(LeastSquares, AHeavyRowMayComeAnywhere) {
  const long double heavy = kind.single() ? 0x1p77L : 0x1p600L;
  for (const Index place : {0, 1, 2}) {
    Dense a = rows_of(3, {1, 2, 1, 3, 1, 4});
    a(place, 0) = a(place, 1) = {heavy};
    expect_solved({kind, a, rows_of(2, {1, 1})}, 30 * unit);
  }
}

TEST_P(LeastSquares, RandomWeightsAndUnits) {
  for_each_trial([&](Draw& draw) {
    const Index n = 1 + draw.below(9);
    Dense a = random_matrix(draw, 2 * n + draw.below(20), n);
    const int bits = kind.single() ? 20 : 100;
    if (draw.one_in(2)) {
      auto system = UnkindSystem::with_solution(draw, kind, a);
      system.scale(draw, UnkindSystem::Scaled::columns, bits);
      return expect_solved(system, 1000 * unit);
    }
    for (Index count = draw.below(n); count > 0; --count) {
      const Index row = draw.below(a.rows);
      const Exact weight{std::ldexp(1.0L, 13 + static_cast<int>(draw.below(bits)))};
      for (Index j = 0; j < n; ++j) a(row, j) = weight * draw.value(kind);
    }
    expect_solved(UnkindSystem::with_solution(draw, kind, a), 4000 * unit);
  });
}

TEST_P(LeastSquares, EntriesAtEitherEndOfTheRange) {
  const long double largest = kind.single() ? 3e38L : 1.7e308L;
  for (const long double size : {largest, largest / 1.7L, kind.smallest_normal() / 1024}) {
    const Dense column = rows_of(2, {kind.rounded({size}).re, kind.rounded({size}).re});
    expect_solved({kind, column, rows_of(1, {1})}, 8 * unit);
  }
  expect_solved({kind, rows_of(2, {1, 1}), rows_of(1, {largest}), {largest}}, 8 * unit);
}

TEST_P(LeastSquares, NamesADependentColumn) {
  EXPECT_EQ(solve(rows_of(3, {1, 1, 2, 2, 3, 3}), rows_of(3, {1, 2, 4})).info, 2);
  for_each_trial([&](Draw& draw) {
    const Index n = 2 + draw.below(8);
    const Index dependent = 1 + draw.below(n - 1);
    Dense a = random_matrix(draw, n + 2 + draw.below(30), n);
    const Dense mixture = random_matrix(draw, dependent, 1);
    for (Index i = 0; i < a.rows; ++i) {
      Exact sum;
      for (Index j = 0; j < dependent; ++j) sum = sum + a(i, j) * mixture(j, 0);
      a(i, dependent) = kind.rounded(sum);
    }
    UnkindSystem system = UnkindSystem::with_solution(draw, kind, a);
    if (draw.one_in(2)) system.scale(draw, UnkindSystem::Scaled::columns, 20);
    EXPECT_EQ(solve(system.a, random_matrix(draw, a.rows, 1)).info, dependent + 1);
  });
}

TEST_P(LeastSquares, FindsThatPointsLieInAPlane) {
  for_each_trial([&](Draw& draw) {
    // If the plane almost holds the last axis, the first two columns almost cancel.
    Dense directions = random_matrix(draw, 2, 3);
    const Exact tilt{draw.one_of({1.0, 1e-2, 1e-3})};
    directions(1, 1) = directions(1, 0) * Exact{0.7} + tilt * directions(1, 1);
    directions(0, 1) = directions(0, 0) * Exact{0.7};
    Dense a = random_matrix(draw, 4 + draw.below(20), 2) * directions;
    for (Exact& entry : a.entries) entry = kind.rounded(entry);
    EXPECT_EQ(solve(a, random_matrix(draw, a.rows, 1)).info, 3);
  });
}

TEST_P(LeastSquares, SolvesAnIllConditionedFit) {
  const Index n = kind.single() ? 6 : 14;
  const Dense powers =
      Dense::of(40, n, [&](Index i, Index j) { return kind.rounded({std::pow(i / 39.0L, j)}); });
  expect_solved({kind, powers, Dense::of(n, 1, [](Index, Index) { return Exact{1}; })}, 1e-2);
}

template <class T>
DirectSolver batched_gels() {
  return {kind_of<T>(), "batched", DirectSolvers<T>::gels};
}

const DirectSolver least_squares_solvers[] = {
    batched_gels<double>(),
    batched_gels<ComplexFloat>(),
    {kind_of<double>(), "serial", DirectSolvers<double>::gels_in_kernel<Workers::serial>},
    {kind_of<double>(), "team", DirectSolvers<double>::gels_in_kernel<Workers::team>},
    TESSERA_WITH_EMULATOR(
        {kind_of<double>(), "emulated", DirectSolvers<double, EmulatedGpu>::gels}, )
        TESSERA_MORE_SCALARS(batched_gels<float>(), batched_gels<ComplexDouble>())};

TESSERA_RUN_SUITE(All, LeastSquares, least_squares_solvers);

}  // namespace
}  // namespace kernel_tests
