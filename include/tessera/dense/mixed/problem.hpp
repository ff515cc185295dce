#pragma once

#include "tessera/dense/gemm/problem.hpp"

namespace tessera::detail {

/// c = alpha * op(a) * op(b) + beta * c for members of mixed sizes, each column-major.
template <class T>
struct MixedProducts {
  static constexpr const char* routine = "mixed::gemm";
  using Options = tessera::Options;

  template <class Entry>
  struct Operand {
    Entry* data;
    const Index* starts;
    Op op = Op::none;

    /// As it is under `op`.
    KOKKOS_FORCEINLINE_FUNCTION MatrixRef<Entry> member(Index p, Index rows, Index cols) const {
      return {data + starts[p], rows, cols, transposes(op) ? cols : 1, transposes(op) ? 1 : rows};
    }
  };

  Index members;
  const Index* m;
  const Index* n;  ///< Null if b and c are vectors.
  const Index* k;
  T alpha;
  Operand<const T> a;
  Operand<const T> b;
  T beta;
  Operand<T> c;
  Index mean_entries;  ///< Of c.

  KOKKOS_FORCEINLINE_FUNCTION GemmProblem<T> product(Index p) const {
    const Index cols = n ? n[p] : 1;
    return {alpha,
            {a.member(p, m[p], k[p]), 1, 0},
            conjugates(a.op),
            {b.member(p, k[p], cols), 1, 0},
            conjugates(b.op),
            beta,
            {c.member(p, m[p], cols), 1, 0}};
  }
};

}  // namespace tessera::detail
