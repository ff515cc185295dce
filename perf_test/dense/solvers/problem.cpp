#include "dense/solvers/problem.hpp"

#include "device/operations.hpp"
#include "device/runtime.hpp"

namespace tessera::bench {
namespace {

using enum Solver;

bool is_among(Solver solver, std::initializer_list<Solver> list) {
  return std::ranges::count(list, solver) > 0;
}
bool is_lu(Solver solver) { return is_among(solver, {getrf, getrs, gesv}); }
bool is_product(Solver solver) { return is_among(solver, {gemv, gemm}); }
bool takes_triangle(Solver solver) { return is_among(solver, {potrf, potrs, posv, trsm}); }
bool writes_matrix(Solver solver) {
  return !is_product(solver) && !is_among(solver, {getrs, potrs, trsm, unmqr});
}

/// What lies on the diagonal beside entries below 1, so that the errors have a bound. LU needs
/// none.
double dominant(Index n) { return 2.0 * static_cast<double>(n) + 2; }

/// The difference between the two sides of a routine's equation, for one column of B or for a
/// vector of weights; and a bound on the sizes of its terms.
std::pair<Array, double> dense_difference(const DenseProblem& problem, const DenseOperands& part,
                                          Index column) {
  const Solver solver = problem.solver;
  const Index n = part.a.rows;
  const bool upper = problem.shape.upper;
  const device::Diagonals whole{};
  const device::Diagonals lower{.first = 0};
  const device::Diagonals above{.last = 0};
  const auto times = [](const Array& a, const Array& x, device::Diagonals diagonals) {
    const Array y = probe::zeros(a.type, a.batch, a.rows);
    device::add_product(1, a, x, y, diagonals);
    return y;
  };
  const auto as_lower = [&](const Array& a) { return upper ? a.under(adjoint) : a; };
  const auto given_times = [&](const Array& x) {
    if (!takes_triangle(solver)) return times(part.given, x, whole);
    if (solver == trsm) return times(part.given, x, upper ? above : lower);
    const Array y = times(as_lower(part.given), x, lower);
    device::add_product(1, as_lower(part.given).under(adjoint), x, y, {.last = -1});
    return y;
  };
  const auto less = [&](const Array& from, const Array& vectors) {
    device::add_vectors(-1, vectors, from);
    return from;
  };
  const double row_sum = 2 * dominant(n);

  if (column < 0) {
    const Array w = probe::weights(part.a.batch, n);
    const double bound = row_sum * probe::largest_weight;
    if (solver == invert)
      return {less(times(part.a, given_times(w), whole), w), 8 * probe::largest_weight};
    if (solver != geqrf) {
      const Array l = as_lower(part.a);
      return {less(given_times(w), times(l, times(l.under(adjoint), w, above), lower)), bound};
    }
    const Array undone = times(part.a, w, above);
    device::apply_reflectors(part.a, part.steps, undone);
    return {less(given_times(w), undone), bound};
  }
  const Array side = part.sides.window(0, n, column, 1);
  const Array found = part.b.window(0, n, column, 1);
  if (is_product(solver)) {
    const Array expected = given_times(part.x.window(0, n, column, 1));
    device::add_vectors(1, side, expected);
    return {less(expected, found), row_sum};
  }
  if (solver != unmqr) return {less(given_times(found), side), 8};
  const Array undone = probe::zeros(found.type, found.batch, n);
  device::add_vectors(1, found, undone);
  device::apply_reflectors(part.a, part.steps, undone);
  return {less(undone, side), std::sqrt(row_sum)};
}

/// The largest error of the whole batch, in double, relative to the size of the terms.
double verify_dense(const DenseProblem& problem, const DenseOperands& part) {
  const Index n = part.a.rows;
  const bool checks_factor = is_among(problem.solver, {getrf, gesv, invert, potrf, posv, geqrf});
  double largest = 0;
  for (Index column = checks_factor ? -1 : 0; column < part.b.cols; ++column) {
    const device::Scope scope;
    double error = 0;
    if (is_lu(problem.solver)) {
      error = device::largest_lu_residual(
          {part.given, part.a, part.steps, problem.first_row, n - 1, false},
          column < 0 ? probe::weights(part.a.batch, n) : part.b.window(0, n, column, 1),
          part.sides.window(0, n, std::max<Index>(column, 0), column < 0 ? 0 : 1));
    } else {
      const auto [difference, bound] = dense_difference(problem, part, column);
      error = device::largest_ratio(difference, bound);
    }
    if (!(error <= rounding_bound(3 * n, epsilon(part.a.type) + epsilon(ScalarType::real_double))))
      throw WrongResult("wrong result: a system has a relative residual of " +
                        std::to_string(error));
    largest = std::max(largest, error);
  }
  return largest;
}

/// The sum of term(n) over the orders that a member of the operands holds.
template <class Term>
double over_orders(const SolverCase& shape, bool mixed, const Term& term) {
  double sum = 0;
  for (Index n = mixed ? std::min<Index>(2, shape.n) : shape.n; n <= shape.n; ++n)
    sum += term(static_cast<double>(n));
  return sum;
}

}  // namespace

DenseProblem::DenseProblem(Solver which, const SolverCase& of, int pivots_from, bool mixed)
    : solver(which), shape(of), first_row(pivots_from) {
  const auto matrix_entries =
      static_cast<Index>(over_orders(of, mixed, [](double n) { return n * n; }));
  const auto rows = static_cast<Index>(over_orders(of, mixed, std::identity{}));
  const auto allocate = [&](ScalarType type, Index cols, bool matrices) {
    return mixed ? device::allocate(type, of.batch, matrices ? matrix_entries : rows,
                                    std::min<Index>(cols, 1))
                 : device::allocate(type, of.batch, of.n, cols, of.layout);
  };
  given = allocate(of.type, of.n, true);
  a = writes_matrix(solver) || !(is_product(solver) || solver == trsm)
          ? allocate(of.type, of.n, true)
          : given;
  const Index columns = solver == gemm ? of.n : of.nrhs;
  sides = allocate(of.type, columns, solver == gemm);
  b = allocate(of.type, columns, solver == gemm);
  x = allocate(of.type, is_product(solver) ? columns : 0, solver == gemm);
  steps =
      allocate(is_among(solver, {geqrf, unmqr, gels}) ? of.type : ScalarType::real_float, 1, false);
  int seed = 0;
  for (const Array& input : {given, sides, x}) device::fill_random(input, ++seed);

  Index entry = 0;
  Index row = 0;
  for (Index n = mixed ? std::min<Index>(2, of.n) : of.n; n <= of.n;
       entry += n * n, row += n, ++n) {
    const auto part = [&](const Array& flat, bool matrices) {
      if (!mixed) return flat;
      Array result =
          flat.window(matrices ? entry : row, n, 0, matrices ? n * flat.cols : flat.cols);
      result.row_stride = 1;
      result.col_stride = n;
      return result;
    };
    parts.push_back({part(given, true), part(a, true), part(sides, solver == gemm),
                     part(b, solver == gemm), part(x, solver == gemm), part(steps, false)});
    // An inverse gets its large entries on the other diagonal, so that every step must pivot.
    Array diagonal = parts.back().given.window(0, n, solver == invert ? n - 1 : 0, 1);
    diagonal.row_stride += solver == invert ? -diagonal.col_stride : diagonal.col_stride;
    if (!is_lu(solver)) device::shift_real_parts(diagonal, dominant(n));
  }
  info = device::allocate_array<int>(of.batch * std::ssize(parts));
}

Entry DenseProblem::entry(const std::function<void(Solver)>& call) const {
  if (is_among(solver, {getrs, potrs, unmqr})) {
    device::copy(given, a);
    call(solver == getrs ? getrf : solver == potrs ? potrf : geqrf);
  }
  const auto reset = [*this] {
    if (writes_matrix(solver)) device::copy(given, a);
    device::copy(sides, b);
  };
  const auto verify = [*this] {
    double largest = 0;
    for (const DenseOperands& part : parts) largest = std::max(largest, verify_dense(*this, part));
    return largest;
  };
  return {[call, routine = solver] { call(routine); }, {reset, verify, true}};
}

Routine describe_dense(const std::string& name, Solver solver, bool mixed,
                       decltype(Routine::contenders) contenders) {
  const bool factors = writes_matrix(solver);
  const bool solves = !is_among(solver, {getrf, invert, potrf, geqrf, gemm});
  const auto bytes = [=](const SolverCase& shape) {
    const auto scalar = static_cast<double>(size_of(shape.type));
    // The sweep doubles what is written, and counts the right-hand sides of order n.
    const double step = is_lu(solver)                            ? sizeof(int)
                        : is_among(solver, {geqrf, unmqr, gemv}) ? scalar
                                                                 : 0;
    return over_orders(shape, mixed, [&](double n) {
      const double entries = takes_triangle(solver) ? n * (n + 1) / 2
                             : solver == unmqr      ? n * (n - 1) / 2
                             : solver == gemm       ? 4 * n * n
                                                    : n * n;
      const double more_sides = solves && n < static_cast<double>(shape.n) ? 2 * n : 0;
      return (entries + more_sides) * scalar + n * step / (factors ? 2 : 1);
    });
  };
  const auto multiply_adds = [=](const SolverCase& shape) {
    const double cubes = is_among(solver, {invert, gemm}) ? 1
                         : !factors                       ? 0
                         : is_lu(solver)                  ? 1.0 / 3
                         : takes_triangle(solver)         ? 1.0 / 6
                                                          : 2.0 / 3;
    const double squares = static_cast<double>(shape.nrhs) * (solver == trsm   ? 0.5
                                                              : solver == gels ? 1.5
                                                                               : 1);
    return over_orders(shape, mixed, [&](double n) { return (cubes * n + squares) * n * n; });
  };
  return {.name = name,
          .structure = Structure::dense,
          .factors = factors,
          .solves = solves,
          .matrix_bytes = bytes,
          .multiply_adds = multiply_adds,
          .contenders = std::move(contenders),
          .has_triangle = takes_triangle(solver),
          .has_one_side = mixed || solver == gemv};
}

}  // namespace tessera::bench
