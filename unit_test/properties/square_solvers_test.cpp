// A good status from any direct solver comes with an answer as good as LAPACK's.

#include "support/direct_solvers.hpp"

namespace kernel_tests {
namespace {

using enum UnkindSystem::Scaled;

/// Of LAPACK's dense LU, in the same precision.
long double lapack_error(const UnkindSystem& system) {
  const auto n = static_cast<int>(system.a.rows);
  const auto solve = [&]<class T>(T /*type*/, const auto& gesv) {
    std::vector<T> a, b;
    for (const Exact& entry : system.a.entries) a.push_back(entry.as<T>());
    for (const Exact& entry : system.b().entries) b.push_back(entry.as<T>());
    std::vector<int> pivots(n);
    gesv(a.data(), pivots.data(), b.data());
    return system.error_of(
        Dense::of(n, 1, [&](Index i, Index) { return Exact{b[i].real(), b[i].imag()}; }));
  };
  const auto single = [&](void* a, int* pivots, void* b) {
    LAPACKE_cgesv(LAPACK_COL_MAJOR, n, 1, static_cast<lapack_complex_float*>(a), n, pivots,
                  static_cast<lapack_complex_float*>(b), n);
  };
  const auto twice = [&](void* a, int* pivots, void* b) {
    LAPACKE_zgesv(LAPACK_COL_MAJOR, n, 1, static_cast<lapack_complex_double*>(a), n, pivots,
                  static_cast<lapack_complex_double*>(b), n);
  };
  return system.kind.single() ? solve(ComplexFloat{}, single) : solve(ComplexDouble{}, twice);
}

long double condition_of(const Dense& a) {
  const auto n = static_cast<int>(a.rows);
  LapackArray factors(a);
  std::vector<int> pivots(n);
  double reciprocal = 0;
  LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, factors.raw(), n, pivots.data());
  LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, factors.raw(), n, static_cast<double>(a.one_norm()),
                 &reciprocal);
  return 1 / reciprocal;
}

class SquareSolvers : public testing::TestWithParam<DirectSolver> {
 protected:
  const DirectSolver& solver = GetParam();
  const Kind& kind = solver.kind;
  const int bits = kind.single() ? 25 : 200;

  BandPattern draw_pattern(Draw& draw) const {
    const Index width = 1 + draw.below(solver.widest);
    return {width * (2 + draw.below(40 / width)), width, solver.periodic && draw.one_in(2)};
  }

  Outcome solve(Draw& draw, const UnkindSystem& system, BandPattern pattern) const {
    return solver.solve(system, pattern, draw.one_of({1, 9}));
  }

  /// Makes the system unkind, and returns what rounding may do to the solution of the kind one.
  long double distort(Draw& draw, UnkindSystem& system, bool rows_too = true) const {
    const long double bound = 30 * kind.unit_roundoff() * condition_of(system.a);
    if (draw.one_in(2))
      system.plant_penalties(draw,
                             std::ldexp(1.0L, 8 + static_cast<int>(draw.below(Index{2} * bits))));
    system.scale(draw,
                 solver.definite ? symmetrically
                 : rows_too      ? draw.one_of({rows, columns, both, symmetrically})
                                 : columns,
                 static_cast<int>(draw.below(bits)));
    return bound;
  }
};

/// Those that keep LAPACK's pivots and its rule for a singular matrix.
class LapacksSolvers : public SquareSolvers {};

TEST_P(LapacksSolvers, RandomCases) {
  for_each_trial([&](Draw& draw) {
    const BandPattern pattern = draw_pattern(draw);
    auto system = solver.definite
                      ? UnkindSystem::diffusion(draw, kind, pattern, 0.01)
                      : UnkindSystem::general(draw, kind, pattern, draw.one_of({0.0, 1.1}));
    const long double bound = distort(draw, system);
    // Where a poor pivot leaves the result to luck, two more roundings of the matrix show it.
    long double lapacks = 0;
    for (const long double factor : {1.0L, 0.7L, 1.3L}) {
      UnkindSystem other = system;
      for (Exact& entry : other.a.entries) entry = kind.rounded(Exact{factor} * entry);
      lapacks += lapack_error(other);
    }
    if (!(lapacks < 0.01)) return;
    const Outcome outcome = solve(draw, system, pattern);
    ASSERT_EQ(outcome.info, 0);
    EXPECT_LT(system.error_of(outcome.x), bound + 1000 * lapacks);
  });
}

class LineSolvers : public SquareSolvers {
 protected:
  bool is_in_blocks() const { return std::string(solver.name).ends_with("btsv"); }
};

TEST_P(LineSolvers, RandomDominantMatricesInAnyUnits) {
  for_each_trial([&](Draw& draw) {
    const BandPattern pattern = draw_pattern(draw);
    auto system = solver.definite || draw.one_in(2)
                      ? UnkindSystem::diffusion(draw, kind, pattern, 0.01)
                      : UnkindSystem::general(draw, kind, pattern, 1.1);
    // Inside a block, getrf's pivots are right for any units of the unknowns, but not of the rows.
    const long double bound = distort(draw, system, !is_in_blocks() || pattern.width == 1);
    const Outcome outcome = solve(draw, system, pattern);
    ASSERT_EQ(outcome.info, 0);
    EXPECT_LT(system.error_of(outcome.x), bound);
  });
}

TEST_P(LineSolvers, RandomIndefiniteMatrices) {
  for_each_trial([&](Draw& draw) {
    const BandPattern pattern = draw_pattern(draw);
    auto system = UnkindSystem::general(draw, kind, pattern);
    const long double bound = 30 * kind.unit_roundoff() * condition_of(system.a);
    if (solver.definite || bound > 0.1) return;
    system.scale(draw, rows, static_cast<int>(draw.below(bits)));
    const Outcome outcome = solve(draw, system, pattern);
    if (outcome.info > 0 && is_in_blocks()) return;
    ASSERT_EQ(outcome.info, 0);
    EXPECT_LT(system.error_of(outcome.x), bound);
  });
}

TEST_P(LineSolvers, RandomNullSpaces) {
  for_each_trial([&](Draw& draw) {
    const BandPattern pattern = draw_pattern(draw);
    const long double contrast =
        is_in_blocks() ? 1 : draw.one_of({1.0, 1e3, kind.single() ? 1e5 : 1e13});
    auto system = UnkindSystem::diffusion(draw, kind, pattern, 0, contrast);
    if (draw.one_in(2))
      system.scale(draw, solver.definite ? symmetrically : draw.one_of({rows, columns, both}),
                   bits / 2);
    EXPECT_GT(solve(draw, system, pattern).info, 0) << pattern << ", contrast " << contrast;
  });
}

TEST_P(LineSolvers, RandomDependentRows) {
  for_each_trial([&](Draw& draw) {
    BandPattern pattern = draw_pattern(draw);
    if (solver.definite || is_in_blocks()) return;
    auto system = UnkindSystem::general(draw, kind, pattern, draw.one_of({0.0, 1.5}));
    const Index row = draw.below(pattern.n - 1);
    const Exact factor = draw.value(kind);
    for (Index j = 0; j < pattern.n; ++j) {
      if (j != row && j != row + 1) system.a(row, j) = {};
      system.a(row + 1, j) = kind.rounded(factor * system.a(row, j));
    }
    system.scale(draw, rows, static_cast<int>(draw.below(bits)));
    EXPECT_GT(solve(draw, system, pattern).info, 0);
  });
}

TEST_P(LineSolvers, TheLaplacianIsSingularUnlessItIsShifted) {
  for (const Index n : {3, 4, 5, 6, 7, 10, 33, 100, 513}) {
    const BandPattern pattern{n, 1, solver.periodic};
    for (const long double shift : {0.0L, 256 * kind.unit_roundoff()}) {
      Dense a = laplacian(n, solver.periodic ? 2 : 1);
      if (solver.periodic) a(0, n - 1) = a(n - 1, 0) = {-1};
      for (Index i = 0; i < n; ++i) a(i, i).re += shift;
      a.for_each([&](Index i, Index j) { a(i, j) = kind.rounded(Exact{0.3} * a(i, j)); });
      for (const Index count : {1, 9})
        EXPECT_EQ(solver.solve({kind, a, Dense{n, 1}}, pattern, count).info > 0, shift == 0) << n;
    }
  }
}

TEST_P(LineSolvers, APenaltyRowLeavesTheOthersTheirEntries) {
  for (const Index n : {4, 40}) {
    for (const Index row : {Index{0}, Index{2}, n - 1}) {
      for (const long double penalty : {1e15L, 1e30L}) {
        Dense a = Dense::of(n, n, [&](Index i, Index j) {
          return Exact{i == j ? 3.0L : BandPattern{n, 1, solver.periodic}.holds(i, j) ? -1 : 0};
        });
        a(row, row) = kind.rounded({penalty});
        const UnkindSystem system{kind, a, Dense::of(n, 1, [](Index, Index) { return Exact{1}; })};
        for (const Index count : {1, 9}) {
          const Outcome outcome = solver.solve(system, {n, 1, solver.periodic}, count);
          ASSERT_EQ(outcome.info, 0);
          EXPECT_LT(system.error_of(outcome.x), 30 * kind.unit_roundoff());
        }
      }
    }
  }
}

TEST_P(LineSolvers, APivotThatCancelsIsPassedOrNamed) {
  if (solver.definite) return;
  const Dense a = Dense::of(5, 5, [&](Index i, Index j) {
    return kind.rounded({i == j ? -std::sqrt(2.0L) : 1.0L * (std::abs(i - j) == 1)});
  });
  const UnkindSystem system{kind, a, rows_of(5, {0.3, 0.7, -0.2, 0.9, 0.1})};
  const Outcome outcome = solver.solve(system, {5});
  EXPECT_EQ(outcome.info > 0, is_in_blocks());
  if (outcome.info == 0) {
    EXPECT_LT(system.error_of(outcome.x), 100 * kind.unit_roundoff());
  }
}

template <class T>
void add_line_solvers(std::vector<DirectSolver>& all) {
  using Solvers = DirectSolvers<T>;
  all.insert(all.end(), {{kind_of<T>(), "gtsv", Solvers::gtsv, 1, true},
                         {kind_of<T>(), "LineSolver", Solvers::line_solver, 3, true},
                         {kind_of<T>(), "ptsv", Solvers::ptsv, 1, false, true},
                         {kind_of<T>(), "btsv", Solvers::btsv}});
}

std::vector<DirectSolver> line_solvers() {
  std::vector<DirectSolver> all{
      {kind_of<double>(), "serial_gtsv", DirectSolvers<double>::serial_gtsv, 1, true}};
  add_line_solvers<double>(all);
  add_line_solvers<ComplexFloat>(all);
  TESSERA_MORE_SCALARS(add_line_solvers<float>(all); add_line_solvers<ComplexDouble>(all);)
  TESSERA_WITH_EMULATOR(using Emulated = DirectSolvers<double, EmulatedGpu>; all.insert(
      all.end(), {{kind_of<double>(), "emulated_gtsv", Emulated::gtsv, 1, true},
                  {kind_of<double>(), "emulated_ptsv", Emulated::ptsv, 1, false, true},
                  {kind_of<double>(), "emulated_btsv", Emulated::btsv}});)
  return all;
}

template <class T>
void add_lapacks_solvers(std::vector<DirectSolver>& all) {
  using Solvers = DirectSolvers<T>;
  all.insert(all.end(), {{kind_of<T>(), "gesv", Solvers::gesv, 20, true},
                         {kind_of<T>(), "gbsv", Solvers::gbsv, 8},
                         {kind_of<T>(), "posv", Solvers::posv, 20, true, true},
                         {kind_of<T>(), "pbsv", Solvers::pbsv, 8, false, true}});
}

std::vector<DirectSolver> lapacks_solvers() {
  std::vector<DirectSolver> all;
  add_lapacks_solvers<double>(all);
  add_lapacks_solvers<ComplexFloat>(all);
  return all;
}

TESSERA_RUN_SUITE(All, LineSolvers, line_solvers());
TESSERA_RUN_SUITE(All, LapacksSolvers, lapacks_solvers());

}  // namespace
}  // namespace kernel_tests
