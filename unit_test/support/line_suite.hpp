#pragma once

#include <Kokkos_Macros.hpp>

#include "support/band_oracle.hpp"
#include "support/in_kernel.hpp"
#include "support/operands.hpp"

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
#include "support/emulator.hpp"
#define TESSERA_WITH_EMULATOR(...) __VA_ARGS__
#else
#define TESSERA_WITH_EMULATOR(...)
#endif

/// What the tests of the line solvers share.
namespace kernel_tests {

/// A long sparse matrix. Entries at one place add up.
class Entries {
 public:
  explicit Entries(Index n) : n_(n) {}

  void add(Index i, Index j, const Exact& value) { entries_.push_back({i, j, value}); }

  /// LAPACK's residual ratio for x(i) and b(i).
  template <class Solution, class Side>
  AssertionResult solves(const Kind& kind, const Solution& x, const Side& b) const {
    std::vector<Exact> residual(n_);
    std::vector<long double> columns(n_ + 1);
    for (Index i = 0; i < n_; ++i) residual[i] = b(i);
    for (const auto& [i, j, value] : entries_) {
      residual[i] = residual[i] - value * x(j);
      columns[j] += value.modulus();
    }
    long double residual_norm = 0, x_norm = 0;
    for (Index i = 0; i < n_; ++i) {
      residual_norm += residual[i].modulus();
      x_norm += x(i).modulus();
    }
    const long double ratio =
        residual_norm / (std::ranges::max(columns) * x_norm * kind.unit_roundoff());
    if (n_ == 0 || ratio < largest_ratio) return AssertionSuccess();
    return AssertionFailure() << "the residual ratio is " << ratio;
  }

  /// For each right-hand side of member p, which b has received.
  AssertionResult solves(const Array& b, Index p) const {
    for (Index k = 0; k < b.extent(2); ++k) {
      auto result = solves(
          b.kind(), [&](Index i) { return b.received({p, i, k}); },
          [&](Index i) { return b.sent({p, i, k}); });
      if (!result) return result << " in member " << p << ", column " << k;
    }
    return AssertionSuccess();
  }

 private:
  struct Entry {
    Index i;
    Index j;
    Exact value;
  };

  Index n_;
  std::vector<Entry> entries_;
};

/// One way to reach a routine's kernels, for one scalar.
template <class Call>
struct Route {
  Kind kind;
  const char* name;
  void (*run)(const Call&);

  friend std::ostream& operator<<(std::ostream& out, const Route& route) {
    return out << route.kind.name << '_' << route.name;
  }
};

template <class... Arrays>
AssertionResult receive_all(Arrays&... outputs) {
  for (Array* output : {&outputs...}) {
    if (auto result = output->receive("an output"); !result) return result;
  }
  return AssertionSuccess();
}

}  // namespace kernel_tests
