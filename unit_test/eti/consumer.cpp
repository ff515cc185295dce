// Calls entry points of each family, for double and for each further scalar that is precompiled.
#include <cstdlib>
#include <iostream>
#include <tessera/tessera.hpp>

namespace {

using tessera::Op;
using tessera::Uplo;

template <class View>
bool starts_with(const View& view, double expected) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  if (Kokkos::abs(*host.data() - tessera::scalar_of<View>(expected)) < 1e-5) return true;
  std::cerr << view.label() << " is " << *host.data() << ", not " << expected << '\n';
  return false;
}

template <class Scalar>
bool routines_work() {
  const Kokkos::DefaultExecutionSpace exec;
  const Scalar one(1), zero(0), four(4);

  const Kokkos::View<Scalar***> A("A", 1, 2, 2), C("gemm's C", 1, 2, 2);
  Kokkos::deep_copy(A, four);
  tessera::batched::gemm(exec, Op::none, Op::none, one, A, A, zero, C);

  const Kokkos::View<Scalar***> AB("AB", 1, 1, 2);
  const Kokkos::View<Scalar**> B("pbtrs' B", 1, 2);
  const Kokkos::View<int*> info("info", 1);
  Kokkos::deep_copy(AB, four);
  Kokkos::deep_copy(B, one);
  tessera::batched::pbtrf(exec, Uplo::lower, AB, info);
  tessera::batched::pbtrs(exec, Uplo::lower, AB, B);

  const Kokkos::View<int*> offsets("offsets", 2), columns("columns", 1);
  const Kokkos::View<Scalar*> values("values", 4), x("x", 2), y("spmv's y", 2);
  Kokkos::deep_copy(Kokkos::subview(offsets, 1), 1);
  Kokkos::deep_copy(values, four);
  Kokkos::deep_copy(x, one);
  const tessera::BsrMatrix<Scalar> matrix(1, 1, 2, offsets, columns, values);
  tessera::spmv(exec, Op::none, one, matrix, x, zero, y);

  const Kokkos::View<int**> pivots("pivots", 1, 2);
  const Kokkos::View<Scalar***> lu("lu", 1, 1, 1);
  const Kokkos::View<decltype(Kokkos::abs(one))**> D("D", 1, 1);
  const Kokkos::View<Scalar**> E("E", 1, 0), X("the other solvers' X", 1, 1);
  Kokkos::deep_copy(lu, four);
  Kokkos::deep_copy(D, 2);
  Kokkos::deep_copy(X, four);
  tessera::batched::getrf(exec, lu, pivots, info);
  tessera::batched::getrs(exec, Op::none, lu, pivots, X);
  tessera::batched::gbtrf(exec, 0, 0, lu, pivots, info);
  tessera::batched::gbtrs(exec, Op::none, 0, 0, lu, pivots, X);
  tessera::batched::pttrf(exec, D, E, info);
  tessera::batched::pttrs(exec, Uplo::lower, D, E, X);

  const Kokkos::View<Scalar*> solution("gmres' x", 2);
  tessera::shift_diagonal(exec, matrix, four + four);
  const auto result = tessera::gmres(exec, matrix, tessera::BlockIlu(exec, matrix), y, solution);

  return result.converged && starts_with(solution, 0.5) && starts_with(X, 0.125) &&
         starts_with(C, 32) && starts_with(B, 0.25) && starts_with(y, 8);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  bool works = routines_work<double>();
#ifdef TESSERA_ETI_FLOAT
  works &= routines_work<float>();
#endif
#ifdef TESSERA_ETI_COMPLEX_FLOAT
  works &= routines_work<Kokkos::complex<float>>();
#endif
#ifdef TESSERA_ETI_COMPLEX_DOUBLE
  works &= routines_work<Kokkos::complex<double>>();
#endif
  return works ? EXIT_SUCCESS : EXIT_FAILURE;
}
