// The descriptor of to_band, for the lower triangles of a batch.

#include "banded/lines/systems.hpp"
#include "device/views.hpp"
#include "tessera/band_storage.hpp"

namespace tessera::bench::storage {
namespace {

using namespace library;

struct Differences {
  device::Access given;
  device::Access found;

  KOKKOS_FUNCTION void operator()(Index t, Index& count) const {
    const auto [p, d] = found.matrix_and_row(t);
    for (Index j = 0; j + d < found->cols; ++j)
      count += found.load(found.row_start(p, d), j) != given.load(given.row_start(p, d), j);
  }
};

template <class T>
Entry own(const SolverCase& shape) {
  const Array given =
      device::allocate(shape.type, shape.batch, shape.kd + 1, shape.n, shape.layout);
  const Array found =
      device::allocate(shape.type, shape.batch, shape.kd + 1, shape.n, shape.layout);
  const Array dense = device::allocate(shape.type, shape.batch, shape.n, shape.n, shape.layout);
  device::fill_random(given, 1);
  device::fill_zero(dense);
  for (Index d = 0; d <= std::min(shape.kd, shape.n - 1); ++d) {
    Array diagonal = dense.window(d, 1, 0, shape.n - d);
    diagonal.col_stride += diagonal.row_stride;
    device::copy(given.window(d, 1, 0, shape.n - d), diagonal);
  }
  const auto verify = [=] {
    Index count = 0;
    Kokkos::parallel_reduce("bench::band_differences", device::Range(0, found.batch * found.rows),
                            Differences{given, found}, count);
    if (count > 0)
      throw WrongResult(detail::concatenate("wrong result: ", count, " entries differ"));
    return 0.0;
  };
  return {[=] { to_band(Exec(), Uplo::lower, batch_view<T>(dense), batch_view<T>(found)); },
          {[=] { device::fill_zero(found); }, verify},
          name(Backend::native)};
}

Index triangle(const SolverCase& shape) { return shape.n * (shape.n + 1) / 2; }

Contenders contenders(const SolverCase& shape, bool with_peers) {
  Contenders all{{own_library, "to_band", [=] {
                    return for_scalar(shape.type,
                                      [&](auto zero) { return own<decltype(zero)>(shape); });
                  }}};
  if (with_peers) all.push_back(lines::plain_copy(triangle(shape) * shape.batch, shape.type));
  return all;
}

const Register described{{.name = "to_band",
                          .structure = Structure::band,
                          .factors = false,
                          .solves = false,
                          .matrix_bytes =
                              [](const SolverCase& shape) {
                                return (triangle(shape) + (shape.kd + 1.0) * shape.n) *
                                       size_of(shape.type);
                              },
                          .multiply_adds = [](const SolverCase& /*shape*/) { return 0.0; },
                          .contenders = contenders,
                          .has_triangle = false}};

}  // namespace
}  // namespace tessera::bench::storage
