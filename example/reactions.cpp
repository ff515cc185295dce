// Robertson's stiff reactions in every cell of a grid, stepped implicitly: once with the batched
// calls, and once fused into one kernel.

#include <tessera/lu.hpp>

namespace {

constexpr int cells = 32 * 32;
constexpr int species = 3;
constexpr int steps = 400;

/// Cells react at different speeds, and each runs until 0.4 of its own time.
KOKKOS_FUNCTION double speed(int cell) { return 1 + 0.01 * cell; }
KOKKOS_FUNCTION double step_size(int cell) { return 0.4 / (speed(cell) * steps); }

/// A step of the linearly implicit Euler method solves (I - h J) change = h f(y).
template <class State, class Matrix, class Vector>
KOKKOS_FUNCTION void set_up_step(int cell, const State& y, const Matrix& matrix,
                                 const Vector& change) {
  const double h = step_size(cell);
  const double decay = 0.04 * speed(cell), back = 1e4 * speed(cell), pairing = 3e7 * speed(cell);
  const double first[] = {-decay, back * y(2), back * y(1)};  // The first and last rows of J.
  const double last[] = {0, 2 * pairing * y(1), 0};
  for (int j = 0; j < species; ++j) {
    matrix(0, j) = -h * first[j];
    matrix(1, j) = h * (first[j] + last[j]);
    matrix(2, j) = -h * last[j];
    matrix(j, j) += 1;
  }
  change(0) = h * (back * y(1) * y(2) - decay * y(0));
  change(2) = h * pairing * y(1) * y(1);
  change(1) = -change(0) - change(2);
}

void step_batched(const Kokkos::View<double* [species]>& Y) {
  using Kokkos::ALL;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double* [species][species]> matrices("matrices", cells);
  const Kokkos::View<double* [species]> changes("changes", cells);
  const Kokkos::View<int* [species]> pivots("pivots", cells);
  const Kokkos::View<int*> info("info", cells);
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        cells, KOKKOS_LAMBDA(int cell) {
          set_up_step(cell, subview(Y, cell, ALL), subview(matrices, cell, ALL, ALL),
                      subview(changes, cell, ALL));
        });
    tessera::batched::gesv(exec, matrices, pivots, changes, info);
    Kokkos::parallel_for(
        cells, KOKKOS_LAMBDA(int cell) {
          if (info(cell) != 0) Kokkos::abort("a step's matrix is singular");
          for (int i = 0; i < species; ++i) Y(cell, i) += changes(cell, i);
        });
  }
}

/// The matrices never reach main memory, and their static extents unroll the solve.
void step_fused(const Kokkos::View<double* [species]>& Y) {
  Kokkos::parallel_for(
      cells, KOKKOS_LAMBDA(int cell) {
        double entries[species * species], changes[species];
        int swaps[species];
        const Kokkos::View<double[species][species], Kokkos::AnonymousSpace> matrix(&entries[0]);
        const Kokkos::View<double[species], Kokkos::AnonymousSpace> change(&changes[0]);
        const Kokkos::View<int[species], Kokkos::AnonymousSpace> pivots(&swaps[0]);
        for (int step = 0; step < steps; ++step) {
          set_up_step(cell, subview(Y, cell, Kokkos::ALL), matrix, change);
          if (tessera::serial::gesv(matrix, pivots, change) != 0)
            Kokkos::abort("a step's matrix is singular");
          for (int i = 0; i < species; ++i) Y(cell, i) += change(i);
        }
      });
}

/// The mean distance from the known solution at time 0.4, relative to each species.
double error_of(void (*run)(const Kokkos::View<double* [species]>&)) {
  const Kokkos::View<double* [species]> Y("Y", cells);
  Kokkos::deep_copy(Kokkos::subview(Y, Kokkos::ALL, 0), 1);
  run(Y);
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, Y);
  constexpr double known[] = {0.9851721, 3.386395e-5, 0.01479402};
  double error = 0;
  for (int cell = 0; cell < cells; ++cell) {
    for (int i = 0; i < species; ++i) error += Kokkos::abs(found(cell, i) / known[i] - 1);
  }
  return error / (cells * species);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const double batched = error_of(step_batched), fused = error_of(step_fused);
  Kokkos::printf("mean errors: %.1e with the batched calls, %.1e fused\n", batched, fused);
  // The method is of first order, so its own error is about this.
  return batched < 0.1 / steps && Kokkos::abs(batched - fused) < 1e-12 ? 0 : 1;
}
