#pragma once

#include "device/access.hpp"
#include "device/operations.hpp"
#include "device/runtime.hpp"
#include "harness/routine.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench::lines {

/// Random, dominant, block tridiagonal matrices. Their blocks lie one below another, and each
/// diagonal has n of them.
struct Matrices {
  Array lower;
  Array main;
  Array upper;
  bool periodic;

  static Matrices random(const SolverCase& shape, Index size, bool periodic) {
    const auto diagonal = [&](int seed) {
      const Array blocks =
          device::allocate(shape.type, shape.batch, shape.n * size, size, shape.layout);
      device::fill_random(blocks, seed);
      return blocks;
    };
    const Matrices made{diagonal(1), diagonal(2), diagonal(3), periodic};
    for (Index k = 0; k < size; ++k) {
      Array entries = made.main.window(k, shape.n, k, 1);
      entries.row_stride *= size;
      device::shift_real_parts(entries, 5.0 * size);
    }
    return made;
  }
};

/// The largest entry of b - A x, relative to |A| |x|, in double.
struct Residual {
  device::Access diagonals[3];
  bool periodic;
  device::Access x;
  device::Access b;

  KOKKOS_FUNCTION void operator()(Index t, double& largest) const {
    const auto [p, row] = x.matrix_and_row(t / x->cols);
    const Index k = t % x->cols;
    const Index size = diagonals[1]->cols;
    const Index n = x->rows / size;
    device::Value sum = b.load(b.row_start(p, row), k);
    double terms = 0;
    for (int side = 0; side < 3; ++side) {
      const Index beside = row / size + side - 1;
      if (!periodic && (beside < 0 || beside == n)) continue;
      const Index block = beside < 0 ? n - 1 : beside == n ? 0 : beside;
      const device::Access& a = diagonals[side];
      const Index start = a.row_start(p, side == 0 ? block * size + row % size : row);
      for (Index j = 0; j < size; ++j) {
        const device::Value term = a.load(start, j) * x.load(x.row_start(p, block * size + j), k);
        sum -= term;
        terms += Kokkos::abs(term.real()) + Kokkos::abs(term.imag());
      }
    }
    // x and b are of order 1, and a row of x may be far smaller by chance.
    const double error = (Kokkos::abs(sum.real()) + Kokkos::abs(sum.imag())) / (terms + 1);
    largest = Kokkos::isnan(error) ? 1 : Kokkos::max(largest, error);
  }
};

/// Resets x to random right-hand sides, and judges it by its residual.
inline Check solution_check(const Matrices& a, const Array& x) {
  Array b = x;
  b.data = device::allocate_bytes(x.stored_scalars() * size_of(x.type));
  const auto reset = [x] { device::fill_random(x, 4); };
  device::fill_random(b, 4);
  const auto verify = [=] {
    double error = 0;
    Kokkos::parallel_reduce("bench::line_residual", device::Range(0, x.batch * x.rows * x.cols),
                            Residual{{a.lower, a.main, a.upper}, a.periodic, x, b},
                            Kokkos::Max<double>(error));
    if (!(error <= rounding_bound(6 * a.main.cols, epsilon(x.type))))
      throw WrongResult(
          detail::concatenate("wrong result: a row has a relative residual of ", error));
    return error;
  };
  return {reset, verify, true};
}

/// A peer that only copies so many scalars.
inline Contender plain_copy(Index scalars, ScalarType type) {
  return {"copy", "deep_copy", [bytes = scalars * size_of(type)] {
            using Bytes = Kokkos::View<std::byte*, device::Memory, Kokkos::MemoryUnmanaged>;
            const Bytes from(device::allocate_bytes(bytes), bytes),
                to(device::allocate_bytes(bytes), bytes);
            Kokkos::deep_copy(from, std::byte{1});
            return Entry{[=] { Kokkos::deep_copy(device::Exec(), to, from); }, {[] {}, {}}};
          }};
}

}  // namespace tessera::bench::lines
