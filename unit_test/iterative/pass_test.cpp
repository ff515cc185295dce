// The Krylov methods' vector operation, on the device and on an emulated GPU.

#include "support/suite.hpp"
#include "tessera/iterative/krylov/space.hpp"

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
#include "support/emulator.hpp"
#endif

namespace kernel_tests {
namespace {

/// Shows that a rule runs once, after the sums.
template <class T>
struct AddFirstSum {
  const T* sums;
  T* total;

  KOKKOS_FUNCTION void operator()() const { *total += sums[0]; }
};

/// Whole numbers make every sum exact.
template <class T, class Runner>
void expect_exact_pass(Index n, int count, bool reads_y) {
  namespace kernel = tessera::detail::kernel;
  using Updates =
      std::conditional_t<kernel::is_gpu<Runner>, kernel::GpuUpdates<T>, kernel::CpuUpdates>;
  const Kind kind = kind_of<T>();
  Random random(n);
  Array y(kind, {n, 1, 1});
  Array others(kind, {count, n, 1});
  Array weights(kind, {count + 1, 1, 1});
  Array sums(kind, {count + 2, 1, 1});
  Array parts(kind, {Updates::parts(Runner(), n) * (count + 1), 1, 1});
  for (Array* array : {&y, &others, &weights, &sums, &parts}) array->fill(random, true);
  if (!reads_y) {
    weights.set({}, {});
    y.fill(not_a_number);
  }
  for (Array* array : {&y, &others, &weights, &sums, &parts}) array->send();
  const kernel::VectorList<T> list{others.data<T>(), count, others.stride(0)};
  const Kokkos::View<int> arrivals("arrivals");
  Updates::run(Runner(), n,
               kernel::FusedUpdate<T>{y.data<T>(), weights.data<T>(), list, sums.data<T>(), list},
               {parts.data<T>(), Updates::parts(Runner(), n), arrivals.data()},
               AddFirstSum<T>{sums.data<T>(), sums.data<T>() + count + 1});

  Expected updated;
  std::vector<Sum> products(count + 2);
  for (Index i = 0; i < n; ++i) {
    Sum entry;
    if (reads_y) entry.add(weights.sent({}), y.sent({i}));
    for (int k = 0; k < count; ++k) entry.add(weights.sent({1 + k}), others.sent({k, i}));
    updated.push_back(entry, 0);
    products[0].add(entry.value.conjugated(), entry.value);
    for (int k = 0; k < count; ++k)
      products[1 + k].add(others.sent({k, i}).conjugated(), entry.value);
  }
  products.back().value = sums.sent({count + 1}) + products[0].value;
  Expected summed;
  for (const Sum& product : products) summed.push_back(product, 0);
  EXPECT_TRUE(updated.matches(y, "y")) << n << " entries, " << count << " vectors";
  EXPECT_TRUE(summed.matches(sums, "sums")) << n << " entries, " << count << " vectors";
  EXPECT_TRUE(parts.receive("parts"));
  EXPECT_EQ(tessera::detail::fetch_element(Kokkos::DefaultExecutionSpace(), arrivals.data()), 0);
}

template <class Runner>
void expect_exact_passes() {
  for (const Index n : {1, 31, 2048, 4500}) {
    for (const int count : {0, 1, 3, 4, 10}) {
      expect_exact_pass<double, Runner>(n, count, count != 1);
      expect_exact_pass<ComplexFloat, Runner>(n, count, count != 3);
    }
  }
}

TEST(KrylovPass, UpdatesAndSums) { expect_exact_passes<Kokkos::DefaultExecutionSpace>(); }

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
TEST(EmulatedKrylovPass, UpdatesAndSums) { expect_exact_passes<EmulatedGpu>(); }
#endif

}  // namespace
}  // namespace kernel_tests
