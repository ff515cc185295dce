// The descriptors of gtsv, LineSolver, bttrf and bttrs.

#include "banded/lines/systems.hpp"
#include "device/views.hpp"
#include "peers/solvers.hpp"
#include "tessera/block_tridiagonal.hpp"
#include "tessera/lines.hpp"
#include "tessera/tridiagonal.hpp"

namespace tessera::bench::lines {
namespace {

using namespace library;

template <class Make>
Contender own_contender(ScalarType type, const char* variant, const Make& make) {
  return {own_library, variant, [=] {
            Entry entry = for_scalar(type, make);
            entry.backend = name(Backend::native);
            return entry;
          }};
}

Array sides_of(const SolverCase& shape, Index size = 1) {
  return device::allocate(shape.type, shape.batch, shape.n * size, std::max<Index>(shape.nrhs, 1),
                          shape.layout);
}

#if defined(TESSERA_BENCH_MKL)
/// It overwrites the diagonals, so a reset restores those too.
template <ScalarType Type>
Entry mkl_gtsv(peers::Kind<Type> kind, const SolverCase& shape) {
  using namespace peers;
  using T = MklScalar<Type>;
  const Matrices given = Matrices::random(shape, 1, false);
  const Matrices a = Matrices::random(shape, 1, false);
  const Array x = sides_of(shape);
  Check check = solution_check(given, x);
  check.reset = [=, reset = check.reset] {
    reset();
    for (const auto diagonal : {&Matrices::lower, &Matrices::main, &Matrices::upper})
      std::memcpy((a.*diagonal).data, (given.*diagonal).data, a.main.stored_scalars() * sizeof(T));
  };
  const auto solve = [=, n = to_int(shape.n), nrhs = to_int(shape.nrhs)](Index p) {
    int info = 0;
    pick(kind, sgtsv, dgtsv, cgtsv, zgtsv)(&n, &nrhs, member<T>(a.lower, p), member<T>(a.main, p),
                                           member<T>(a.upper, p), member<T>(x, p), &n, &info);
  };
  return {loop_over(shape.batch, solve), check};
}
#endif

Contenders gtsv_contenders(bool periodic, const SolverCase& shape,
                           [[maybe_unused]] bool with_peers) {
  Contenders all{own_contender(shape.type, "batched", [=](auto zero) -> Entry {
    using T = decltype(zero);
    const Matrices a = Matrices::random(shape, 1, periodic);
    const Array x = sides_of(shape);
    return {[=, info = Flat<int>(device::allocate_array<int>(shape.batch), shape.batch)] {
              batched::gtsv(Exec(), columns_view<T>(a.lower), columns_view<T>(a.main),
                            columns_view<T>(a.upper), batch_view<T>(x), info,
                            {.periodic = periodic});
            },
            solution_check(a, x)};
  })};
#if defined(TESSERA_BENCH_MKL)
  if (with_peers && !periodic) {
    all.push_back({"mkl", "loop", [=] {
                     return peers::for_kind(shape.type, [&](auto kind) {
                       return mkl_gtsv(kind, shape.in_column_major());
                     });
                   }});
  }
#elif defined(TESSERA_BENCH_CUDA)
  if (with_peers && !periodic) append(all, peers::cusparse_band(shape));
#endif
  return all;
}

/// The field is a LayoutRight box, whose other two sides are as equal as the batch allows.
Contenders axis_contenders(int axis, bool periodic, const SolverCase& shape, bool with_peers) {
  auto side = static_cast<Index>(std::sqrt(shape.batch));
  while (shape.batch % side != 0) --side;
  const Index before = axis == 0 ? 1 : axis == 1 ? side : shape.batch;
  Contenders all{own_contender(shape.type, "LineSolver", [=](auto zero) -> Entry {
    using T = decltype(zero);
    Matrices a = Matrices::random({.type = shape.type, .n = shape.n, .batch = 1}, 1, periodic);
    const auto line =
        std::make_shared<LineSolver<Exec, T>>(Exec(), flat_view<T>(a.lower), flat_view<T>(a.main),
                                              flat_view<T>(a.upper), LineOptions{periodic});
    for (Array* diagonal : {&a.lower, &a.main, &a.upper}) *diagonal = diagonal->shared_by(before);
    const Array x = device::allocate(shape.type, before, shape.n, shape.batch / before);
    std::vector<Index> extents{side, shape.batch / side};
    extents.insert(extents.begin() + axis, shape.n);
    const Kokkos::View<T***, Kokkos::LayoutRight, device::Memory> field(x.as<T>(), extents[0],
                                                                        extents[1], extents[2]);
    return {[=] { line->solve(field, axis); }, solution_check(a, x)};
  })};
  if (with_peers) all.push_back(plain_copy(shape.n * shape.batch, shape.type));
  return all;
}

template <class T>
Strided<T****> blocks_view(const Array& a, Index size) {
  return Strided<T****>(
      a.as<T>(), Kokkos::LayoutStride(a.batch, a.batch_stride, a.rows / size, size * a.row_stride,
                                      size, a.row_stride, a.cols, a.col_stride));
}

/// A factorization is judged by a solve with it.
Contenders chain_contenders(bool factors, const SolverCase& shape, bool /*with_peers*/) {
  return {own_contender(shape.type, "batched", [=](auto zero) -> Entry {
    using T = decltype(zero);
    const Index size = shape.kd;
    if (size == 0) throw Refusal("blocks need a size of at least 1");
    const Matrices given = Matrices::random(shape, size, false);
    const Matrices a = Matrices::random(shape, size, false);
    const Array x = sides_of(shape, size);
    const Array swaps =
        device::allocate(ScalarType::real_float, shape.batch, shape.n * size, 1, shape.layout);
    const auto L = blocks_view<T>(a.lower, size), D = blocks_view<T>(a.main, size),
               U = blocks_view<T>(a.upper, size);
    const auto pivots =
        Kokkos::subview(blocks_view<int>(swaps, size), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, 0);
    const auto factor = [=,
                         info = Flat<int>(device::allocate_array<int>(shape.batch), shape.batch)] {
      batched::bttrf(Exec(), L, D, U, pivots, info);
    };
    const auto solve = [=] { batched::bttrs(Exec(), L, D, U, pivots, blocks_view<T>(x, size)); };
    const Check solved = solution_check(given, x);
    if (!factors) return factor(), Entry{solve, solved};
    const auto reset = [=] {
      Kokkos::deep_copy(flat_view<T>(a.main), flat_view<T>(given.main));
      Kokkos::deep_copy(flat_view<T>(a.upper), flat_view<T>(given.upper));
    };
    return {factor, {reset, [=] { return solved.reset(), solve(), solved.verify(); }, true}};
  })};
}

Routine describe_tridiagonal(const std::string& name, decltype(Routine::contenders) contenders,
                             bool along_axis) {
  return {
      .name = name,
      .structure = Structure::tridiagonal,
      .factors = false,
      .solves = true,
      .matrix_bytes = [](const SolverCase& shape) { return 3.0 * shape.n * size_of(shape.type); },
      .multiply_adds =
          [=](const SolverCase& shape) {
            return shape.n * (2.5 * shape.nrhs + (along_axis ? 0 : 2));
          },
      .contenders = std::move(contenders),
      .shares_matrix = along_axis,
      .has_triangle = false,
      .has_one_side = along_axis,
      .command = "lines"};
}

Routine describe_axis(int axis, bool periodic) {
  return describe_tridiagonal(detail::concatenate("axis", axis, periodic ? "_periodic" : ""),
                              std::bind_front(axis_contenders, axis, periodic), true);
}

Routine describe_chain(const char* name, bool factors) {
  return {.name = name,
          .structure = Structure::blocks,
          .factors = factors,
          .solves = !factors,
          // A factorization counts these twice, and moves five blocks and the pivots.
          .matrix_bytes =
              [=](const SolverCase& shape) {
                const double block = 1.0 * shape.kd * shape.kd * size_of(shape.type);
                const double pivots = 1.0 * shape.kd * sizeof(int);
                return shape.n * (factors ? (5 * block + pivots) / 2 : 3 * block + pivots);
              },
          .multiply_adds =
              [=](const SolverCase& shape) {
                return shape.n * shape.kd * shape.kd *
                       (factors ? 7.0 / 3 * shape.kd : 3.0 * shape.nrhs);
              },
          .contenders = std::bind_front(chain_contenders, factors),
          .has_triangle = false,
          .command = "lines"};
}

const Register described{
    describe_tridiagonal("gtsv", std::bind_front(gtsv_contenders, false), false),
    describe_tridiagonal("gtsv_periodic", std::bind_front(gtsv_contenders, true), false),
    describe_axis(0, false),
    describe_axis(1, false),
    describe_axis(2, false),
    describe_axis(0, true),
    describe_axis(1, true),
    describe_axis(2, true),
    describe_chain("bttrf", true),
    describe_chain("bttrs", false)};

}  // namespace
}  // namespace tessera::bench::lines
