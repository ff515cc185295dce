#pragma once

#include "tessera/dense/gemm/problem.hpp"

namespace tessera::detail {

/// A product whose b and c are single columns.
template <class T>
struct GemvProblem : GemmProblem<T> {
  static constexpr const char* routine = "batched::gemv";
  using Options = tessera::Options;

  void validate() const {
    require(this->b.rows == this->a.cols, routine, "op(A) is ", this->a.shape(),
            " but X has length ", this->b.rows);
    require(this->c.rows == this->a.rows, routine, "op(A) is ", this->a.shape(),
            " but Y has length ", this->c.rows);
    require_apart(routine, {{"A", this->a}, {"X", this->b}, {"Y", this->c}});
  }
};

}  // namespace tessera::detail
