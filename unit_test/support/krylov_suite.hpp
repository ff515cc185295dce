#pragma once

#include "support/sparse_fixtures.hpp"
#include "tessera/krylov.hpp"

namespace tessera::sparse_test {

using detail::KrylovMethod;

template <class... Arguments>
SolveResult solve_by(KrylovMethod method, const SolveOptions& options, Arguments&&... arguments) {
  if (method == KrylovMethod::cg) return cg(Exec(), arguments..., options);
  if (method == KrylovMethod::gmres) return gmres(Exec(), arguments..., options);
  return bicgstab(Exec(), arguments..., options);
}

inline constexpr const char* method_names[] = {"cg", "bicgstab", "gmres"};

#define TESSERA_FOR_EACH_METHOD(suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(                                                                        \
      Each, suite, testing::Values(KrylovMethod::cg, KrylovMethod::bicgstab, KrylovMethod::gmres), \
      [](const auto& method) { return method_names[method.index]; })

}  // namespace tessera::sparse_test
