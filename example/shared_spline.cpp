// Cubic spline interpolation of 100,000 lines, which share one band factor.

#include <tessera/band.hpp>

namespace {

using tessera::Uplo;

constexpr int lines = 100'000;

/// It is odd about 0 and pi, so the coefficients at both ends are zero.
KOKKOS_FUNCTION double curve(int line, double x) {
  return Kokkos::sin(x) + Kokkos::sin(2 * x) * line / lines;
}

/// The largest error halfway between knots.
double interpolation_error(int intervals) {
  const Kokkos::DefaultExecutionSpace exec;
  const int n = intervals - 1;
  const double h = Kokkos::numbers::pi / intervals;

  // At the knots, the B-splines are 1/6, 4/6 and 1/6.
  const Kokkos::View<double***> band("band", 1, 2, n);
  Kokkos::deep_copy(Kokkos::subview(band, 0, 0, Kokkos::ALL), 4.0 / 6);
  Kokkos::deep_copy(Kokkos::subview(band, 0, 1, Kokkos::ALL), 1.0 / 6);
  tessera::batched::pbtrf(exec, Uplo::lower, band, Kokkos::View<int*>("info", 1));

  const Kokkos::View<double**> c("coefficients", lines, n);
  Kokkos::parallel_for(
      lines, KOKKOS_LAMBDA(int line) {
        for (int i = 0; i < n; ++i) c(line, i) = curve(line, (i + 1) * h);
      });
  tessera::batched::pbtrs(exec, Uplo::lower, Kokkos::subview(band, 0, Kokkos::ALL, Kokkos::ALL), c);

  double error = 0;
  Kokkos::parallel_reduce(
      lines,
      KOKKOS_LAMBDA(int line, double& largest) {
        for (int i = 1; i + 2 < n; ++i) {
          const double value =
              (c(line, i - 1) + 23 * (c(line, i) + c(line, i + 1)) + c(line, i + 2)) / 48;
          const double miss = Kokkos::abs(value - curve(line, (i + 1.5) * h));
          largest = Kokkos::isnan(miss) ? 1 : Kokkos::max(largest, miss);
        }
      },
      Kokkos::Max<double>(error));
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  double error = interpolation_error(16);
  for (int intervals = 32; intervals <= 128; intervals *= 2) {
    const double coarser = std::exchange(error, interpolation_error(intervals));
    const double order = std::log2(coarser / error);
    Kokkos::printf("%3d intervals: error %.2e, order %.2f\n", intervals, error, order);
    if (!(std::abs(order - 4) < 0.1)) return 1;
  }
  return 0;
}
