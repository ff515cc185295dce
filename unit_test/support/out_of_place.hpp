#pragma once

#include <random>

#include "support/solver_suite.hpp"

namespace kernel_tests {

/// gesv, invert and potrf with results of their own, judged by their residuals.
template <class Space, class Runner>
void check_out_of_place(const Runner& runner, Index count, Index n) {
  using namespace tessera::detail;
  using Batch = Kokkos::View<double***, Kokkos::LayoutRight, Space>;
  const auto on_host = [](const auto& view) {
    auto copy = Kokkos::create_mirror(view);
    Kokkos::deep_copy(copy, view);
    return copy;
  };
  auto draw = [random = std::minstd_rand(n)](const Batch& batch, const auto& added) mutable {
    auto host = Kokkos::create_mirror(batch);
    const auto all = batch_ref(host);
    for (Index p = 0; p < all.count; ++p) {
      for (Index i = 0; i < all.rows; ++i) {
        for (Index j = 0; j < all.cols; ++j)
          all[p](i, j) = std::uniform_real_distribution(-1.0, 1.0)(random) + added(i, j);
      }
    }
    Kokkos::deep_copy(batch, host);
    return host;
  };
  const Batch A("A", count, n, n), H("H", count, n, n), B("B", count, n, 2);
  const double large = 3.0 * static_cast<double>(n);
  const auto a = draw(A, [&](Index i, Index j) { return i + j == n - 1 ? large : 0; });
  const auto h = draw(H, [&](Index i, Index j) { return i == j ? large : 0; });
  const auto b = draw(B, [](Index /*i*/, Index /*j*/) { return 0; });
  const Batch X("X", count, n, 2), Inverse("inverse", count, n, n), L("L", count, n, n),
      U("U", count, n, n);
  for (const Batch& result : {X, Inverse, L, U}) Kokkos::deep_copy(result, 7);
  const Kokkos::View<int*, Space> info("info", count);
  const auto all = [](const auto& view) {
    return Members<typename std::remove_cvref_t<decltype(view)>::value_type>{batch_ref(view)};
  };

  spec::run(runner, GesvProblem<double, int>{
                        {{.a = all(A), .b = all(B), .info = all(info), .b_result = all(X)}}});
  spec::run(runner,
            InvertProblem<double>{{.a = all(A), .info = all(info), .a_result = all(Inverse)}});
  for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
    spec::run(
        runner,
        PotrfProblem<double>{
            {.a = all(H), .info = all(info), .a_result = all(uplo == Uplo::lower ? L : U)}, uplo});
  }

  for (const auto& [given, before] : {std::pair(A, a), std::pair(H, h), std::pair(B, b)})
    EXPECT_TRUE(std::equal(before.data(), before.data() + before.size(), on_host(given).data()));
  const auto x = on_host(X), inverse = on_host(Inverse), l = on_host(L), u = on_host(U);
  int misses = 0;
  const auto judge = [&](double wanted, const auto& term) {
    long double sum = -wanted;
    for (Index k = 0; k < n; ++k) sum += term(k);
    misses += std::abs(sum) <= 16 * large * std::numeric_limits<double>::epsilon() ? 0 : 1;
  };
  for (Index p = 0; p < count; ++p) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < 2; ++j)
        judge(b(p, i, j), [&](Index k) { return a(p, i, k) * x(p, k, j); });
      for (Index j = 0; j < n; ++j) {
        judge(i == j ? 1 : 0, [&](Index k) { return a(p, i, k) * inverse(p, k, j); });
        judge(h(p, max(i, j), min(i, j)), [&](Index k) { return l(p, i, k) * l(p, j, k); });
        judge(h(p, min(i, j), max(i, j)), [&](Index k) { return u(p, k, i) * u(p, k, j); });
      }
    }
  }
  EXPECT_EQ(misses, 0) << "with " << count << " matrices of order " << n;
}

template <class Space, class Runner>
void check_out_of_place(const Runner& runner) {
  for (const Index n : {1, 2, 3, 6, 8, 13, 24, 32}) {
    for (const Index count : {1, n < 8 ? 70 : 9}) check_out_of_place<Space>(runner, count, n);
  }
}

}  // namespace kernel_tests
