#include "banded/lu/problem.hpp"

#include "device/operations.hpp"
#include "device/runtime.hpp"

namespace tessera::bench {
namespace {

using Wide = std::complex<long double>;

/// A x - P L U x in long double for a sample, against P |L| |U| |x|. In a solve x is the solution,
/// and b takes the place of P L U x; else x is a vector of weights.
double sample_error(const LuProblem& problem, const Array& x, const Array& b) {
  const Index n = problem.shape.n;
  const Index kd = problem.shape.kd;
  const auto sample = sample_of(problem.a.batch, 8.0 * problem.a.rows * n * x.cols);
  const auto given = device::gather(problem.given, sample);
  const auto factors = device::gather(problem.a, sample);
  const auto xs = device::gather(x, sample);
  const auto bs = b.cols > 0 ? device::gather(b, sample) : std::vector<Complex>{};
  std::vector<int> pivots(problem.pivots.stored_scalars());
  device::download(pivots.data(), problem.pivots.data, pivots.size() * sizeof(int));

  SampleErrors errors;
  for (Index at = 0; at < std::ssize(sample) * x.cols; ++at) {
    const Index s = at / x.cols;
    const Index k = at % x.cols;
    const auto entry = [&](const std::vector<Complex>& of, Index i, Index j) {
      return of[(s * problem.a.rows + 2 * kd + i - j) * n + j];
    };
    std::vector<ExactSum> image(n);
    std::vector<std::pair<Wide, double>> undone(n);  // With the sum of the sizes of its terms.
    const auto unswap = [&](Index j) {
      const Index row =
          pivots[sample[s] * problem.pivots.batch_stride + j * problem.pivots.row_stride];
      std::swap(undone[j], undone.at(row - problem.first_row));
    };
    for (Index j = 0; j < n; ++j) {
      const Complex factor = xs[(s * n + j) * x.cols + k];
      for (Index i = std::max<Index>(j - 2 * kd, 0); i <= std::min(j + kd, n - 1); ++i) {
        if (j - i <= kd) image[i].add(entry(given, i, j), factor);
        if (i > j) continue;
        undone[i].first += Wide(entry(factors, i, j)) * Wide(factor);
        undone[i].second += one_norm(entry(factors, i, j)) * one_norm(factor);
      }
    }
    for (Index j = n - 1; j >= 0; --j) {
      for (Index i = j + 1; i <= std::min(j + kd, n - 1); ++i) {
        undone[i].first += Wide(entry(factors, i, j)) * undone[j].first;
        undone[i].second += one_norm(entry(factors, i, j)) * undone[j].second;
      }
      unswap(j);
    }
    for (Index i = 0; i < n; ++i) {
      image[i].size = undone[i].second;
      const Complex other_side =
          bs.empty() ? Complex(undone[i].first) : bs[(s * n + i) * x.cols + k];
      errors.add(image[i].relative_error(other_side),
                 rounding_bound(3 * n, epsilon(problem.a.type)), "system", sample[s], i, k);
    }
  }
  return errors.largest();
}

/// The same for the whole batch, in double.
double verify(const LuProblem& problem, const Array& x, const Array& b) {
  const device::Scope scope;
  const double error = sample_error(problem, x, b);
  const Index n = problem.shape.n;
  const double ratio =
      device::largest_lu_residual({problem.square(problem.given), problem.square(problem.a),
                                   problem.pivots, problem.first_row, problem.shape.kd, true},
                                  x, b);
  if (!(ratio <= rounding_bound(3 * n, epsilon(problem.a.type)) +
                     rounding_bound(3 * n, epsilon(ScalarType::real_double))))
    throw WrongResult("wrong result: a system outside the sample has a relative residual of " +
                      std::to_string(ratio));
  return error;
}

Array random_sides(const LuProblem& problem) {
  const Array& b = problem.b;
  const Array sides = device::allocate(b.type, b.batch, b.rows, b.cols, problem.shape.layout);
  device::fill_random(sides, 2);
  return sides;
}

}  // namespace

LuProblem::LuProblem(const SolverCase& of, int pivots_from)
    : shape(of),
      first_row(pivots_from),
      given(device::allocate(of.type, of.batch, 3 * of.kd + 1, of.n, of.layout)),
      a(device::allocate(of.type, of.batch, given.rows, of.n, of.layout)),
      pivots(device::allocate(ScalarType::real_float, of.batch, of.n, 1, of.layout)),
      b(device::allocate(of.type, of.batch, of.n, of.nrhs, of.layout)),
      info(device::allocate_array<int>(of.batch)) {
  device::fill_random(given, 1);
  // The solutions of random bands grow exponentially with n. A solve's time does not depend on
  // them.
  if (of.nrhs > 0) device::shift_real_parts(given.window(2 * of.kd, 1, 0, of.n), 6.0 * of.kd + 2);
}

Array LuProblem::square(const Array& stored) const {
  Array matrix = stored.window(2 * shape.kd, shape.n, 0, shape.n);
  matrix.col_stride -= matrix.row_stride;
  return matrix;
}

Entry LuProblem::entry(const std::function<void()>& factor,
                       const std::function<void()>& solve) const {
  const LuProblem problem = *this;
  if (shape.nrhs == 0) {
    const Array weights = probe::weights(shape.batch, shape.n);
    return {factor,
            {[=] { device::copy(problem.given, problem.a); },
             [=] { return verify(problem, weights, problem.b); }, true}};
  }
  device::copy(given, a);
  factor();
  const Array sides = random_sides(problem);
  return {solve,
          {[=] { device::copy(sides, problem.b); },
           [=] { return verify(problem, problem.b, sides); }, true}};
}

Entry LuProblem::fused_entry(const std::function<void()>& call) const {
  const LuProblem problem = *this;
  const Array sides = random_sides(problem);
  const auto reset = [=] {
    device::copy(problem.given, problem.a);
    device::copy(sides, problem.b);
  };
  return {call, {reset, [=] { return verify(problem, problem.b, sides); }, true}};
}

Routine describe_lu(const char* name, bool factors, bool solves,
                    decltype(Routine::contenders) contenders) {
  return {.name = name,
          .structure = Structure::band,
          .factors = factors,
          .solves = solves,
          .matrix_bytes =
              [](const SolverCase& shape) {
                return ((3.0 * shape.kd + 1) * size_of(shape.type) + sizeof(int)) * shape.n;
              },
          .multiply_adds =
              [=](const SolverCase& shape) {
                // Row swaps can make a band's U twice as wide.
                constexpr double widths_of_u = 2;
                return shape.over_columns([&](double below) {
                  return (factors ? below * (widths_of_u * below + 0.5) : 0) +
                         ((1 + widths_of_u) * below + 1) * shape.nrhs;
                });
              },
          .contenders = std::move(contenders)};
}

}  // namespace tessera::bench
