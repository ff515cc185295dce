// When a factorization in overlapping partitions trusts its guesses. The suites check its results.

#include "tessera/banded/tridiagonal/long_lines.hpp"

#include "support/suite.hpp"
#include "tessera/exec/parallel_steps.hpp"

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
#include "support/emulator.hpp"
#endif

namespace kernel_tests {
namespace {

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
using Gpu = Exec;
#else
using Gpu = EmulatedGpu;
#endif

struct Factored {
  int missed = -1;
  double last_pivot = 0;
};

/// Of tridiag(-1, diagonal, -1), with no kernel to take over.
Factored factor_in_partitions(double diagonal) {
  namespace detail = tessera::detail;
  constexpr Index n = 20'000;
  const Kokkos::View<double**> d("d", 1, n);
  const Kokkos::View<double**> e("e", 1, n - 1);
  const Kokkos::View<int*> info("info", 1);
  Kokkos::deep_copy(d, diagonal);
  Kokkos::deep_copy(e, -1);
  Factored outcome;
  detail::kernel::OverlappedFactor<detail::kernel::LdlSteps<double>>{
      {detail::batch_ref(d), detail::batch_ref(e), detail::batch_ref(info)}}
      .run("test", Gpu(), [&](const int* is_needed) {
        if (is_needed) outcome.missed = detail::fetch_element(Exec(), is_needed);
      });
  outcome.last_pivot = detail::fetch_element(Exec(), d.data() + (n - 1) * d.stride(1));
  return outcome;
}

TEST(OverlappingPartitions, ServeAMatrixThatIsBarelyDominant) {
  // The pivots fall to the larger root of p^2 - diagonal p + 1.
  constexpr double root = 1.02;
  const Factored outcome = factor_in_partitions(root + 1 / root);
  EXPECT_EQ(outcome.missed, 0);
  EXPECT_NEAR(outcome.last_pivot, root, 1e-13);
}

TEST(OverlappingPartitions, WriteNothingOfALaplacian) {
  const Factored outcome = factor_in_partitions(2);
  EXPECT_EQ(outcome.missed, 1);
  EXPECT_EQ(outcome.last_pivot, 2);
}

}  // namespace
}  // namespace kernel_tests
