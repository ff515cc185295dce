#pragma once

#include "tessera/core/options.hpp"
#include "tessera/sparse/matrix/bsr_ref.hpp"

namespace tessera::detail {

/// y = alpha * op(a) * x + beta * y, with one vector in each column of x and y.
template <class Value, class T, class Ordinal, class Offset>
struct SpmvProblem {
  static constexpr const char* routine = "spmv";
  using Options = SpmvOptions;
  using value_type = Value;
  using scalar_type = T;
  using ordinal_type = Ordinal;
  using offset_type = Offset;

  Op op;
  T alpha;
  BsrRef<Value, Ordinal, Offset> a;
  MatrixRef<const T> x;
  T beta;
  MatrixRef<T> y;

  KOKKOS_FORCEINLINE_FUNCTION Index vectors() const { return y.cols; }
  KOKKOS_FORCEINLINE_FUNCTION bool conjugate() const { return conjugates(op); }
  bool is_trivial() const { return alpha == T{} || a.block_count == 0 || y.empty(); }

  void validate() const {
    const Shape shape = transposes(op) ? Shape{a.shape().cols, a.shape().rows} : a.shape();
    require(x.rows == shape.cols, routine, "op(A) is ", shape, " but x has ", x.rows, " rows");
    require(y.rows == shape.rows, routine, "op(A) is ", shape, " but y has ", y.rows, " rows");
    require(x.cols == y.cols, routine, "x has ", x.cols, " columns but y has ", y.cols,
            "; they must match");
    require_apart(routine, {{"y", y}, {"x", x}});
    require_outside(routine, "y", y, a);
  }
};

/// With vectors of rank 1. It spares the compiler the kernels for several, which are most of
/// its work.
template <class Value, class T, class Ordinal, class Offset>
struct OneVectorProblem : SpmvProblem<Value, T, Ordinal, Offset> {};

}  // namespace tessera::detail
