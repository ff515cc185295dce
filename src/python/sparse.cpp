// Sparse matrices and their plans.

#include "tessera/sparse.hpp"

#include <sstream>

#include "runtime.hpp"
#include "tessera/multigrid.hpp"
#include "tessera/preconditioners.hpp"
#include "tessera/solve.hpp"
#include "tessera/spmv.hpp"

namespace tessera::python {
namespace {

template <class Exec, class T>
using Bsr = BsrMatrix<T, int, int, typename Exec::memory_space>;

template <class T, class Exec>
auto copy_of(const Exec& exec, const Array& array) {
  const auto copy =
      detail::uninitialized_array<T, Exec>(exec, "tessera::python::matrix", array.size);
  Kokkos::deep_copy(exec, copy, flat<T, Exec>(array));
  return copy;
}

/// Returns visit(), with a singular block as the exception that the module knows.
template <class Visit>
auto reporting_singular(const Visit& visit) {
  try {
    return visit();
  } catch (const SingularBlock& error) {
    throw Singular(error.what());
  }
}

/// What a plan needs of a Matrix.
struct AnyMatrix : Matrix {
  int device = host;

  virtual std::unique_ptr<Plan> plan(PlanKind kind, const PlanSettings& settings) const = 0;
};

/// It owns its arrays, so that nothing which Python does to the given ones can reach a kernel.
template <class Exec, class T>
struct MatrixOn final : AnyMatrix {
  struct Held {
    Exec exec;
    Bsr<Exec, T> a;
  };
  detail::UntilFinalize<Held> kept;

  const Held& held() const { return kept.or_fail("python"); }

  void multiply(Stream stream, const Operand& x, const Operand& y) const override {
    const Turn turn(device, stream);
    spmv(held().exec, Op::none, 1, held().a, one_matrix<T, Exec>(x), 0, one_matrix<T, Exec>(y));
  }
  std::unique_ptr<Plan> plan(PlanKind kind, const PlanSettings& settings) const override;
};

template <class Exec, class T, class Method>
struct PlanOn final : Plan {
  static constexpr bool solves = std::same_as<Method, Solver<Exec, Bsr<Exec, T>>>;

  int device;
  Method method;
  bool is_solving = false;

  template <class... Arguments>
  explicit PlanOn(const MatrixOn<Exec, T>& matrix, const Arguments&... arguments)
      : device(matrix.device), method(matrix.held().exec, matrix.held().a, arguments...) {}

  void refactor(Stream stream, const Matrix& a) override {
    const Turn turn(device, stream);
    const auto* const own = dynamic_cast<const MatrixOn<Exec, T>*>(&a);
    detail::require(own != nullptr, "refactor", "the matrix has another dtype or device");
    detail::require(!is_solving, "refactor", "this Solver is in the middle of a solve");
    reporting_singular([&] { method.refactor(own->held().a); });
  }

  void apply(Stream stream, const Operand& r, const Operand& z) override {
    const Turn turn(device, stream);
    detail::require(!solves, "python", "a Solver has no apply");
    if constexpr (!solves) method.apply(one_matrix<T, Exec>(r), one_matrix<T, Exec>(z));
  }

  Solved solve(Stream stream, const Operand& b, const Operand& x,
               const Settings& settings) override {
    const Turn turn(device, stream);
    detail::require(solves && !is_solving, "solve",
                    "this is no Solver, or is in the middle of a solve");
    SolveResult result;
    if constexpr (solves) {
      SolverOptions options;
      options.tolerance = settings.tolerance.value_or(options.tolerance);
      options.absolute_tolerance = settings.absolute_tolerance;
      options.max_iterations = settings.max_iterations;
      if (settings.null_space) options.null_space = one_matrix<T, Exec>(*settings.null_space);
      options.on_step = [&settings](int step, double residual) {
        Turn::require_running();
        settings.on_step(step, residual);
      };
      method.set_options(options);
      is_solving = true;
      const auto done = [](bool* flag) { *flag = false; };
      const std::unique_ptr<bool, decltype(done)> guard(&is_solving, done);
      result = method.solve(one_matrix<T, Exec>(b), one_matrix<T, Exec>(x));
    }
    std::ostringstream report;
    report << result;
    return {result.converged, result.iterations, result.residual, report.str()};
  }
};

template <class Exec, class T>
std::unique_ptr<Plan> MatrixOn<Exec, T>::plan(PlanKind kind, const PlanSettings& settings) const {
  using Solving = PlanOn<Exec, T, Solver<Exec, Bsr<Exec, T>>>;
  using Cycling = PlanOn<Exec, T, Multigrid<Exec, Bsr<Exec, T>>>;
  if (kind == PlanKind::ilu) {
    PreconditionerOptions options;
    options.ordering = settings.coloured ? Ordering::coloured : Ordering::natural;
    options.single_precision = settings.single_precision;
    options.fill = settings.fill;
    return std::make_unique<PlanOn<Exec, T, BlockIlu<Exec, Bsr<Exec, T>>>>(*this, options);
  }
  MultigridOptions options;
  options.single_precision = settings.single_precision;
  if (settings.modes) {
    const auto modes = one_matrix<T, Exec>(*settings.modes);
    if (kind == PlanKind::solver) return std::make_unique<Solving>(*this, modes);
    return std::make_unique<Cycling>(*this, modes, options);
  }
  if (kind == PlanKind::solver) return std::make_unique<Solving>(*this);
  return std::make_unique<Cycling>(*this, options);
}

}  // namespace

std::shared_ptr<Matrix> make_matrix(Stream stream, Index block_rows, Index block_cols,
                                    Index block_size, const Array& row_offsets,
                                    const Array& columns, const Array& values) {
  return on_device_of(values, stream, Turn::Use::kept, [&]<class Exec>(const Exec& exec) {
    return with_scalar_of(values, [&]<class T>(T /*zero*/) -> std::shared_ptr<Matrix> {
      using Held = typename MatrixOn<Exec, T>::Held;
      const Bsr<Exec, T> a(block_rows, block_cols, block_size, copy_of<int>(exec, row_offsets),
                           copy_of<int>(exec, columns), copy_of<T>(exec, values));
      validate(exec, a);
      const auto matrix = std::make_shared<MatrixOn<Exec, T>>();
      matrix->device = values.device;
      matrix->kept = detail::UntilFinalize<Held>(std::make_shared<Held>(Held{exec, a}));
      return matrix;
    });
  });
}

std::unique_ptr<Plan> make_plan(PlanKind kind, Stream stream, const Matrix& a,
                                const PlanSettings& settings) {
  const auto& matrix = dynamic_cast<const AnyMatrix&>(a);
  const Turn turn(matrix.device, stream);
  return reporting_singular([&] { return matrix.plan(kind, settings); });
}

}  // namespace tessera::python
