#include <tessera/tessera.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const int n = 3000;
  const Kokkos::View<int*> rows("rows", 3 * n), cols("cols", 3 * n);
  const Kokkos::View<double*> values("values", 3 * n), b("b", n), x("x", n);
  Kokkos::parallel_for(
      3 * n, KOKKOS_LAMBDA(int k) {  // A ring, with -1, 2.5 and -1 in each row.
        rows(k) = k / 3;
        cols(k) = (k / 3 + k % 3 - 1 + n) % n;
        values(k) = k % 3 == 1 ? 2.5 : -1;
      });
  Kokkos::deep_copy(b, 1);

  const auto A = tessera::from_triplets(exec, n, n, 3, rows, cols, values);  // In blocks of 3x3.
  const auto result = tessera::gmres(exec, A, tessera::BlockIlu(exec, A), b, x);

  const auto solution = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, x);
  Kokkos::printf("%s: x(0) = %g\n", name(result.reason), solution(0));  // converged: x(0) = 2
  return result.converged ? 0 : 1;
}
