// The descriptors of pttrf and pttrs, for real scalars.

#include "banded/cholesky/problem.hpp"
#include "device/operations.hpp"
#include "device/views.hpp"
#include "in_kernel/calls.hpp"
#include "peers/solvers.hpp"
#include "tessera/tridiagonal.hpp"

namespace tessera::bench::tridiagonal {
namespace {

using namespace library;

/// Band Cholesky's systems, with their two diagonals apart. The last entry of e is spare.
struct Problem {
  Layout layout;
  BandProblem systems;
  Check solve_check = prepare(systems);
  Array d = column();
  Array e = column();

  void load() const {
    device::copy(systems.subdiagonal(0), d);
    device::copy(systems.subdiagonal(1), e.window(0, e.rows - 1, 0, 1));
  }

  /// A - L D L': entry by entry in a sample, and times a vector in the whole batch.
  double verify_factors() const {
    const device::Scope scope;
    const Index n = d.rows;
    const auto sample = sample_of(d.batch, 8.0 * n);
    const auto pivots = device::gather(d, sample);
    const auto multipliers = device::gather(e, sample);
    const auto diagonal = device::gather(systems.subdiagonal(0), sample);
    const auto beside = device::gather(systems.subdiagonal(1), sample);
    const double bound = rounding_bound(2, epsilon(d.type));
    SampleErrors errors;
    for (Index at = 0; at < std::ssize(pivots); ++at) {
      const auto [s, i] = std::div(at, n);
      ExactSum below;
      if (i > 0) below.add(multipliers[at - 1], pivots[at - 1]);
      ExactSum on;
      on.add(pivots[at], 1);
      if (i > 0) {
        on.add(below.rounded(), multipliers[at - 1]);
        errors.add(below.relative_error(beside[at - s - 1]), bound, "factor", sample[s], i, i - 1);
      }
      errors.add(on.relative_error(diagonal[at]), bound, "factor", sample[s], i, i);
    }

    const Array weights = probe::weights(d.batch, n);
    const Array halfway = probe::zeros(d.type, d.batch, n);
    const Array scaled = probe::zeros(d.type, d.batch, n);
    add_triangle(e, transpose, weights, halfway);
    add_diagonal(1, d, 0, {}, halfway, scaled);
    const Array difference = probe::zeros(d.type, d.batch, n);
    add_triangle(e, {}, scaled, difference);
    add_diagonal(-1, systems.subdiagonal(0), 0, {}, weights, difference);
    for (const Mode mode : {Mode{}, transpose})
      add_diagonal(-1, systems.subdiagonal(1), 1, mode, weights, difference);
    constexpr double largest_row_sum = 12;
    probe::require_small(difference, 4 * bound * largest_row_sum * probe::largest_weight);
    return errors.largest();
  }

 private:
  Array column() const {
    const Array& ab = systems.ab;
    const Array own =
        device::allocate(ab.type, ab.is_shared() ? 1 : ab.batch, systems.n(), 1, layout);
    return ab.is_shared() ? own.shared_by(ab.batch) : own;
  }

  /// y += alpha * op(M) x, where M holds `entries` at `distance` below its diagonal.
  static void add_diagonal(double alpha, Array entries, Index distance, Mode mode, const Array& x,
                           const Array& y) {
    entries.col_stride = std::exchange(entries.row_stride, 0);  // Entry (i, j) is entries(j).
    entries.rows = entries.cols = y.rows;
    const Index side = mode.transposes ? -distance : distance;
    device::add_product(alpha, entries.under(mode), x, y, {side, side});
  }

  /// y = op(L) x for the unit lower bidiagonal L.
  static void add_triangle(const Array& below, Mode mode, const Array& x, const Array& y) {
    device::copy(x, y);
    add_diagonal(1, below, 1, mode, x, y);
  }
};

/// `run` gets the problem and whether to factor.
template <class Run>
Entry entry_of(bool factors, const SolverCase& shape, const Run& run, bool shared = false) {
  if (is_complex(shape.type)) throw Refusal("it is timed for real scalars only");
  const Problem problem{shape.layout, allocate_systems(shape, shared)};
  problem.load();
  if (factors)
    return {run(problem, true),
            {[=] { problem.load(); }, [=] { return problem.verify_factors(); }, true}};
  run(problem, true)();
  return {run(problem, false), problem.solve_check};
}

template <class T>
std::function<void()> own_call(const Problem& problem, bool factors) {
  const bool shared = problem.d.is_shared();
  const auto d = columns_view<T>(shared ? problem.d.shared_by(1) : problem.d);
  const auto e = columns_view<T>(shared ? problem.e.shared_by(1) : problem.e);
  if (factors)
    return [=, info = Flat<int>(problem.systems.info, d.extent(0))] {
      batched::pttrf(Exec(), d, e, info);
    };
  return [=, b = batch_view<T>(problem.systems.b)] {
    if (!shared) return batched::pttrs(Exec(), Uplo::lower, d, e, b);
    batched::pttrs(Exec(), Uplo::lower, Kokkos::subview(d, 0, Kokkos::ALL),
                   Kokkos::subview(e, 0, Kokkos::ALL), b);
  };
}

#if defined(TESSERA_BENCH_MKL)
template <class T, auto Factor, auto Solve>
std::function<void()> mkl_loop(const Problem& problem, bool factors) {
  using peers::member;
  const Array b = problem.systems.b;
  return peers::loop_over(
      b.batch, [=, n = peers::to_int(b.rows), nrhs = peers::to_int(b.cols)](Index p) {
        int info = 0;
        factors ? Factor(&n, member<T>(problem.d, p), member<T>(problem.e, p), &info)
                : Solve(&n, &nrhs, member<T>(problem.d, p), member<T>(problem.e, p),
                        member<T>(b, p), &n, &info);
      });
}
#endif

Contender own_contender(bool factors, const SolverCase& shape, bool shared = false) {
  return {own_library, "batched", [=] {
            Entry entry = for_scalar(shape.type, [&](auto zero) {
              return entry_of(factors, shape, own_call<detail::real_t<decltype(zero)>>, shared);
            });
            entry.backend = name(Backend::native);
            return entry;
          }};
}

Contenders contenders(bool factors, const SolverCase& shape, [[maybe_unused]] bool with_peers) {
  Contenders all{own_contender(factors, shape)};
#if defined(TESSERA_BENCH_MKL)
  const auto loop =
      is_single(shape.type) ? mkl_loop<float, spttrf, spttrs> : mkl_loop<double, dpttrf, dpttrs>;
  if (with_peers)
    all.push_back(
        {"mkl", "loop", [=] { return entry_of(factors, shape.in_column_major(), loop); }});
#elif defined(TESSERA_BENCH_CUDA)
  if (with_peers && !factors) append(all, peers::cusparse_band(shape));
#endif
  return all;
}

Routine describe(const char* name, bool factors) {
  return {
      .name = name,
      .structure = Structure::tridiagonal,
      .factors = factors,
      .solves = !factors,
      .matrix_bytes = [](const SolverCase& shape) { return 2.0 * shape.n * size_of(shape.type); },
      .multiply_adds =
          [factors](const SolverCase& shape) {
            return shape.over_columns(
                [&](double below) { return factors ? 1.5 * below : (2 * below + 1) * shape.nrhs; });
          },
      .contenders = std::bind_front(contenders, factors)};
}

Routine describe_shared() {
  Routine routine = describe("pttrs_shared", false);
  routine.shares_matrix = true;
  routine.contenders = [](const SolverCase& shape, bool /*with_peers*/) {
    return Contenders{own_contender(false, shape, true)};
  };
  return routine;
}

Routine describe_serial(const char* name, bool factors) {
  Routine serial = in_kernel::describe(name, describe(name, factors), [=](const SolverCase& shape) {
    return [=](const in_kernel::Call& call) {
      return entry_of(factors, shape, [&](const Problem& p, bool factoring) {
        return std::function<void()>(std::bind_front(
            factoring == factors ? call.launch
                                 : in_kernel::native_calls().find("serial_pttrf")->second.launch,
            in_kernel::Operands{.layout = shape.layout, .a = p.d, .b = p.systems.b, .x = p.e}));
      });
    };
  });
  serial.has_one_side = true;
  return serial;
}

const Register described{describe_shared(), describe_serial("serial_pttrf", true),
                         describe_serial("serial_pttrs", false), describe("pttrf", true),
                         describe("pttrs", false)};

}  // namespace
}  // namespace tessera::bench::tridiagonal
