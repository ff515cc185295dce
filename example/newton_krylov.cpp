// Newton's method for the steady state of two species that diffuse and react on a square:
//
//   -laplace(u) + k u v = f,   -laplace(v) + k u v - u^2 = g,   u = v = 1 on the boundary.
//
// The sources are made so that the discrete solution is known. The Jacobian's pattern, the
// preconditioner's analysis and the Krylov vectors are each made once.

#include <iostream>
#include <tessera/tessera.hpp>

namespace {

using Vector = Kokkos::View<double*>;
using Indices = Kokkos::View<int*>;
using Exec = Kokkos::DefaultExecutionSpace;

constexpr int side = 48;  // Points inside the boundary.
constexpr int unknowns = 2 * side * side;
constexpr int terms = 6;  // Of a row: four neighbours, and the point's two species.
constexpr double stiffness = (side + 1.0) * (side + 1.0);
constexpr double rate = 200;

/// The same species at a neighbouring point, or -1 on the boundary.
KOKKOS_FUNCTION int neighbour(int row, int direction) {
  const int step = direction % 2 == 0 ? -1 : 1;
  const int x = row / 2 % side + (direction < 2 ? step : 0);
  const int y = row / 2 / side + (direction < 2 ? 0 : step);
  return x < 0 || x == side || y < 0 || y == side ? -1 : 2 * (y * side + x) + row % 2;
}

struct Linearization {
  Vector residual{"residual", unknowns};
  Indices rows{"rows", terms * unknowns};
  Indices cols{"cols", terms * unknowns};
  Vector values{"values", terms * unknowns};
};

void linearize(const Vector& state, const Vector& sources, const Linearization& at) {
  Kokkos::parallel_for(
      unknowns, KOKKOS_LAMBDA(int row) {
        const int species = row % 2, first = row - species;
        const double u = state(first), v = state(first + 1);
        const auto set = [&](int term, int col, double value) {
          at.rows(terms * row + term) = row;
          at.cols(terms * row + term) = col;  // The plan skips a negative one.
          at.values(terms * row + term) = value;
        };
        double sum = 4 * stiffness * state(row) + rate * u * v - species * u * u;
        for (int direction = 0; direction < 4; ++direction) {
          const int other = neighbour(row, direction);
          sum -= stiffness * (other < 0 ? 1 : state(other));
          set(direction, other, -stiffness);
        }
        set(4, first, rate * v + (species == 0 ? 4 * stiffness : -2 * u));
        set(5, first + 1, rate * u + species * 4 * stiffness);
        at.residual(row) = sum - sources(row);
      });
}

/// state -= change. Returns the largest distance from `exact`.
double update(const Vector& state, const Vector& change, const Vector& exact) {
  double largest = 0;
  Kokkos::parallel_reduce(
      unknowns,
      KOKKOS_LAMBDA(int row, double& own) {
        state(row) -= change(row);
        own = Kokkos::max(own, Kokkos::abs(state(row) - exact(row)));
      },
      Kokkos::Max<double>(largest));
  return largest;
}

bool newton_converges() {
  const Exec exec;
  const Vector exact("exact", unknowns), sources("sources", unknowns);
  const Vector state("state", unknowns), change("change", unknowns);
  const Linearization at;
  Kokkos::parallel_for(
      unknowns, KOKKOS_LAMBDA(int row) { exact(row) = 2 + Kokkos::sin(0.003 * row + row % 2); });
  linearize(exact, sources, at);
  Kokkos::deep_copy(sources, at.residual);
  Kokkos::deep_copy(state, 1);

  const tessera::TripletPlan jacobian(exec, unknowns, unknowns, 2, at.rows, at.cols, at.values);
  tessera::BlockIlu ilu(exec, jacobian.matrix(), {.single_precision = true});
  tessera::KrylovWorkspace workspace;
  for (int step = 1; step <= 10; ++step) {
    linearize(state, sources, at);
    jacobian.refill(at.values);
    ilu.refactor();
    Kokkos::deep_copy(change, 0);
    const auto result = tessera::gmres(exec, jacobian.matrix(), ilu, at.residual, change,
                                       {.tolerance = 1e-5, .workspace = &workspace});
    const double error = update(state, change, exact);
    std::cout << "step " << step << ": GMRES " << result.reason << " in " << result.iterations
              << ", error " << error << '\n';
    if (!result.converged || error < 1e-10) return result.converged;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return newton_converges() ? 0 : 1;
}
