// The heat equation u_t = laplace(u) in the unit cube, by Douglas' alternating directions. It is
// periodic in x, and zero on the other faces. Halving the steps in space and time must quarter the
// error.

#include <cmath>
#include <iostream>
#include <numbers>
#include <tessera/lines.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;

constexpr double pi = std::numbers::pi;
constexpr double duration = 0.02;

KOKKOS_FUNCTION double exact(double x, double y, double z, double t) {
  return Kokkos::cos(2 * pi * x) * Kokkos::sin(pi * y) * Kokkos::sin(pi * z) *
         Kokkos::exp(-6 * pi * pi * t);
}

/// 1 - ratio / 2 times the second difference.
auto implicit_half_step(int n, double ratio, bool periodic) {
  const Kokkos::View<double*> beside("beside", n), diagonal("diagonal", n);
  Kokkos::deep_copy(beside, -ratio / 2);
  Kokkos::deep_copy(diagonal, 1 + ratio);
  return tessera::LineSolver(Exec(), beside, diagonal, beside, {.periodic = periodic});
}

double error_with(int cells) {
  const int steps = cells / 2;
  const double h = 1.0 / cells, ratio = duration / steps / (h * h);
  const auto round_x = implicit_half_step(cells, ratio, true);
  const auto between_walls = implicit_half_step(cells - 1, ratio, false);

  const Field u("u", cells, cells + 1, cells + 1), change("change", cells, cells + 1, cells + 1);
  const auto inside =
      Kokkos::subview(change, Kokkos::ALL, std::pair(1, cells), std::pair(1, cells));
  const Kokkos::MDRangePolicy<Kokkos::Rank<3>> points({0, 1, 1}, {cells, cells, cells});
  Kokkos::parallel_for(
      points, KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = exact(i * h, j * h, k * h, 0); });

  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        points, KOKKOS_LAMBDA(int i, int j, int k) {
          change(i, j, k) = ratio * (u((i + 1) % cells, j, k) + u((i + cells - 1) % cells, j, k) +
                                     u(i, j + 1, k) + u(i, j - 1, k) + u(i, j, k + 1) +
                                     u(i, j, k - 1) - 6 * u(i, j, k));
        });
    round_x.solve(inside, 0);
    between_walls.solve(inside, 1);
    between_walls.solve(inside, 2);
    Kokkos::parallel_for(
        points, KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) += change(i, j, k); });
  }

  double squares = 0;
  Kokkos::parallel_reduce(
      points,
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) {
        const double error = u(i, j, k) - exact(i * h, j * h, k * h, duration);
        sum += error * error;
      },
      squares);
  return std::sqrt(squares * h * h * h);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const double coarse = error_with(16), fine = error_with(32);
  const double order = std::log2(coarse / fine);
  std::cout << "errors " << coarse << " and " << fine << ": order " << order << '\n';
  return std::abs(order - 2) < 0.1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
