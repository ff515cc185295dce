#include "banded/cholesky/problem.hpp"

#include <algorithm>
#include <utility>

#include "device/operations.hpp"
#include "device/runtime.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench {
namespace {

/// The middle of the diagonal's range: over twice the sum of the rest of a row. The matrix is
/// then definite and, as a matrix or as a factor, well conditioned.
double diagonal_level(const BandProblem& problem) { return 6.0 * problem.kd() + 2; }

/// The lower triangles of the sampled matrices, on the host.
class LowerBands {
 public:
  LowerBands(const BandProblem& problem, const std::vector<Index>& sample)
      : kd(problem.kd()),
        n(problem.n()),
        upper_(problem.upper),
        values_(device::gather(problem.ab, sample)) {}

  Complex operator()(Index s, Index i, Index j) const {
    const Complex* ab = &values_[s * (kd + 1) * n];
    return upper_ ? std::conj(ab[(kd + j - i) * n + i]) : ab[(i - j) * n + j];
  }

  Index first_in_row(Index i) const { return std::max<Index>(0, i - kd); }
  Index end_of_column(Index j) const { return std::min(n, j + kd + 1); }

  Index kd;
  Index n;

 private:
  bool upper_;
  std::vector<Complex> values_;
};

/// A - L * L^H, entry by entry.
void check_factors(const BandProblem& problem, const std::vector<Index>& sample,
                   const LowerBands& a, SampleErrors& errors) {
  const LowerBands l(problem, sample);
  const double bound = rounding_bound(l.kd + 1, epsilon(problem.ab.type));
  for (Index s = 0; s < std::ssize(sample); ++s) {
    for (Index i = 0; i < l.n; ++i) {
      for (Index j = l.first_in_row(i); j <= i; ++j) {
        ExactSum sum;
        for (Index k = l.first_in_row(i); k < j; ++k) sum.add(l(s, i, k), std::conj(l(s, j, k)));
        // Taking the size rejects a diagonal that is not real and positive.
        sum.add(l(s, i, j), one_norm(l(s, j, j)));
        errors.add(sum.relative_error(a(s, i, j)), bound, "factor", sample[s], i, j);
      }
    }
  }
}

/// A * x for one system, where `given` holds A, or its factor if `is_factor`.
std::vector<ExactSum> exact_image(const LowerBands& given, Index s, bool is_factor,
                                  std::vector<Complex> x) {
  std::vector<ExactSum> image(given.n);
  for (Index j = 0; j < given.n; ++j) {
    for (Index i = is_factor ? j : j + 1; i < given.end_of_column(j); ++i) {
      image[j].add(std::conj(given(s, i, j)), x[i]);
    }
  }
  if (is_factor) {
    for (Index j = 0; j < given.n; ++j) x[j] = std::exchange(image[j], {}).rounded();
  }
  for (Index i = 0; i < given.n; ++i) {
    for (Index j = given.first_in_row(i); j <= i; ++j) image[i].add(given(s, i, j), x[j]);
  }
  return image;
}

double solve_bound(const BandProblem& problem) {
  return rounding_bound(3 * problem.kd() + 4, epsilon(problem.ab.type));
}

/// b - A * x against the largest row of |A| * |x|, which suits the peers' QR and cyclic reduction.
void check_solutions(const BandProblem& problem, const std::vector<Index>& sample,
                     const LowerBands& given, const std::vector<Complex>& b, SampleErrors& errors) {
  const Index n = given.n;
  const Index nrhs = problem.b.cols;
  const auto x = device::gather(problem.b.under(transpose), sample);
  for (Index s = 0; s < std::ssize(sample); ++s) {
    for (Index r = 0; r < nrhs; ++r) {
      const Index start = (s * nrhs + r) * n;
      auto image =
          exact_image(given, s, !problem.factors(), {x.begin() + start, x.begin() + start + n});
      const double size = std::ranges::max(image, {}, &ExactSum::size).size;
      for (Index i = 0; i < n; ++i) {
        image[i].size = size;
        errors.add(image[i].relative_error(b[start + i]), solve_bound(problem), "solution",
                   sample[s], i, r);
      }
    }
  }
}

void check_info(const BandProblem& problem) {
  std::vector<int> info(problem.ab.batch);
  device::download(info.data(), problem.info, info.size() * sizeof(int));
  const auto bad = std::ranges::find_if(info, [](int value) { return value != 0; });
  if (bad != info.end()) {
    throw WrongResult(detail::concatenate("wrong result: info is ", *bad, " for matrix ",
                                          bad - info.begin(), ", which is positive definite"));
  }
}

/// y += alpha * A * x, where the band holds A, or its factor if `is_factor`.
void add_band_product(double alpha, const BandProblem& problem, bool is_factor, const Array& x,
                      const Array& y) {
  // LAPACK's band storage is a square matrix whose column stride is short by one row.
  Array lower = problem.ab.window(problem.upper ? problem.kd() : 0, problem.n(), 0, problem.n());
  lower.col_stride -= lower.row_stride;
  if (problem.upper) lower = lower.under(adjoint);

  const Index kd = problem.kd();
  const device::Scope scope;
  if (is_factor) {
    const Array halfway = probe::zeros(y.type, y.batch, y.rows);
    device::add_product(1, lower.under(adjoint), x, halfway, {-kd, 0});
    device::add_product(alpha, lower, halfway, y, {0, kd});
  } else {
    device::add_product(alpha, lower, x, y, {0, kd});
    device::add_product(alpha, lower.under(adjoint), x, y, {-kd, -1});
  }
}

void fill_band(const BandProblem& problem) {
  device::fill_random(problem.ab, 1);
  device::shift_real_parts(problem.subdiagonal(0), diagonal_level(problem));
}

/// Takes the matrix as it is now, and returns the check of its whole factor.
std::function<void()> factor_probe(const BandProblem& problem) {
  const Array weights = probe::weights(problem.ab.batch, problem.n());
  const Array expected = probe::zeros(problem.ab.type, problem.ab.batch, problem.n());
  add_band_product(1, problem, false, weights, expected);
  const Index width = 2 * problem.kd() + 1;
  // No entry of |L| * |L^H| is above the largest diagonal entry of A.
  const double bound = (rounding_bound(problem.kd() + 1, epsilon(problem.ab.type)) +
                        rounding_bound(2 * width, epsilon(ScalarType::real_double))) *
                       width * (diagonal_level(problem) + 1) * probe::largest_weight;
  return [=] {
    const device::Scope scope;
    const Array difference = probe::clone(expected);
    add_band_product(-1, problem, true, weights, difference);
    probe::require_small(difference, bound);
  };
}

/// Takes the right-hand sides as they are now, and returns the check of all solutions.
std::function<void()> solution_probe(const BandProblem& problem) {
  const Array weights = probe::weights(problem.b.batch, problem.b.cols);
  const Array expected = probe::product(problem.b, weights);
  const Index width = 2 * problem.kd() + 1;
  // With diagonal_level, the product of the norms of A and its inverse is below 9.
  const double size = 9.0 * components(problem.b.type) * problem.b.cols * probe::largest_weight;
  const double bound =
      size * (solve_bound(problem) +
              rounding_bound(width + 2 * problem.b.cols, epsilon(ScalarType::real_double)));
  return [=] {
    const device::Scope scope;
    const Array difference = probe::clone(expected);
    // For pbsv this uses the factor it left, which factor_probe has checked.
    add_band_product(-1, problem, !problem.solution_only, probe::product(problem.b, weights),
                     difference);
    probe::require_small(difference, bound);
  };
}

}  // namespace

BandProblem allocate(BandRoutine routine, const SolverCase& shape, bool shared) {
  const auto [type, layout, upper, n, kd, nrhs, batch] = shape;
  const Array ab = device::allocate(type, shared ? 1 : batch, kd + 1, n, layout);
  return {routine, upper, shared ? ab.shared_by(batch) : ab,
          device::allocate(type, batch, n, nrhs, layout), device::allocate_array<int>(batch)};
}

BandProblem allocate_systems(const SolverCase& shape, bool shared) {
  BandProblem problem = allocate(BandRoutine::pbsv, shape, shared);
  problem.solution_only = true;
  return problem;
}

Check prepare(const BandProblem& problem) {
  const bool leaves_factor = problem.factors() && !problem.solution_only;
  const auto reset = [=, unset = std::vector<int>(leaves_factor ? problem.ab.batch : 0, -1)] {
    device::upload(problem.info, unset.data(), unset.size() * sizeof(int));
    if (leaves_factor) fill_band(problem);
    if (problem.solves()) device::fill_random(problem.b, 2);
  };
  if (!leaves_factor) fill_band(problem);
  reset();

  const double width = problem.kd() + 1.0;
  const auto sample =
      sample_of(problem.ab.batch, problem.n() * width * (width / 2 + 8 + 4.0 * problem.b.cols));
  const auto probe_factor = leaves_factor ? factor_probe(problem) : nullptr;
  const auto probe_solutions = problem.solves() ? solution_probe(problem) : nullptr;

  const auto verify = [=, given = LowerBands(problem, sample),
                       b = device::gather(problem.b.under(transpose), sample)] {
    SampleErrors errors;
    if (leaves_factor) {
      check_info(problem);
      check_factors(problem, sample, given, errors);
      probe_factor();
    }
    if (problem.solves()) {
      check_solutions(problem, sample, given, b, errors);
      probe_solutions();
    }
    return errors.largest();
  };
  return {reset, verify, true};
}

}  // namespace tessera::bench
