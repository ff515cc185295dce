#pragma once

#include <map>
#include <string>

#include "harness/routine.hpp"

/// Calls inside a user's kernel, in double and with run-time extents: by Tessera's names, and by
/// Kokkos Kernels' on both libraries.
namespace tessera::bench::in_kernel {

/// A routine leaves out those that it does not take.
struct Operands {
  Layout layout;
  Array a{};
  Array b{};
  Array x{};      ///< What a product multiplies, or an input that b does not overwrite.
  Array steps{};  ///< Pivots or taus.
  Array work{};
  int* info = nullptr;
};

struct Call {
  std::string variant;
  void (*launch)(const Operands&);
  /// Whether it keeps the reciprocals of LAPACK's taus.
  bool has_reciprocal_taus = false;
};

/// By the name of the routine.
using Calls = std::multimap<std::string, Call>;

/// They throw library::MissingKernels in a program that is built without them.
Calls native_calls();
Calls compat_calls();
/// Empty unless the build found Kokkos Kernels.
Calls incumbent_calls();

/// Makes the operands of one case, and returns the way to enter each call on them.
using Prepare = std::function<std::function<Entry(const Call&)>(const SolverCase&)>;

/// The descriptor of the calls named `name`, which do the work of the routine `batched`.
Routine describe(const std::string& name, Routine batched, const Prepare& prepare);

}  // namespace tessera::bench::in_kernel
