#pragma once

#include "tessera/banded/lu/single.hpp"
#include "tessera/dense/lu/problem.hpp"

namespace tessera::detail {

/// A batch of arrays, and the matrix that the first of them stands for.
template <class T>
struct LuBatch {
  BatchRef<T> stored;
  kernel::LuMatrix<T> first;

  KOKKOS_FORCEINLINE_FUNCTION kernel::LuMatrix<T> operator[](Index p) const {
    auto matrix = first;
    matrix.data += stored.offset(p);
    return matrix;
  }
  /// The rows that the matrices and their fill-in take.
  BatchRef<T> used() const {
    return stored.with(stored.top_rows(min(2 * first.lower + first.upper + 1, stored.rows)));
  }
  /// Matrices of the same shape in other arrays.
  LuBatch in(const BatchRef<T>& arrays) const {
    return {arrays, kernel::band_lu<T>(arrays, first.lower, first.upper, first.rows)};
  }
};

template <class T>
LuBatch<T> band_batch(const char* routine, const BatchRef<T>& ab, Index kl, Index ku,
                      Index rows = -1) {
  require(kernel::holds_band<T>(ab, kl, ku), routine, "kl is ", kl, " and ku is ", ku,
          " but each band in AB is ", ab.shape(),
          "; they must not be negative, and it needs 2 kl + ku + 1 rows");
  return {ab, kernel::band_lu<T>(ab, kl, ku, rows)};
}

template <class T>
void require_band_system(const char* routine, const kernel::LuMatrix<T>& a, Index b_rows) {
  require(a.rows == b_rows && a.cols == b_rows, routine, "the matrices are ", a.shape(),
          " but B has ", b_rows, " rows; all three must match");
}

template <class T, class Pivot>
struct GbtrsProblem {
  static constexpr const char* routine = "batched::gbtrs";
  using Options = tessera::Options;

  Op op;
  LuBatch<const T> a;
  BatchRef<const Pivot> pivots;
  BatchRef<T> b;
  /// Of a gbsv, which leaves the B of a singular matrix alone.
  BatchRef<const int> info = BatchRef<const int>::absent();

  void validate() const {
    require_band_system(routine, a.first, b.rows);
    require_pivots<Pivot>(routine, a.first.shape(), a.first.last_pivot(), pivots.rows);
    require_apart(routine, {{"AB", a.stored}, {"pivots", pivots}, {"B", b}});
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return b.count; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_wanted(Index p) const {
    return !info.present || info[p](0, 0) == 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION void member(kernel::OneThread /*workers*/, Index p) const {
    if (is_wanted(p) && kernel::solve_band_lu(op, a[p], pivots[p], b[p]) != 0)
      kernel::fill_with_nan(b[p]);
  }
};

/// gbtrf, and gbsv if there is a b.
template <class T, class Pivot>
struct GbtrfProblem {
  using Options = tessera::Options;

  const char* routine;
  LuBatch<T> a;
  BatchRef<Pivot> pivots;
  BatchRef<int> info;
  BatchRef<T> b = BatchRef<T>::absent();

  void validate() const {
    if (b.present) require_band_system(routine, a.first, b.rows);
    require_pivots<Pivot>(routine, a.first.shape(), a.first.last_pivot(), pivots.rows);
    require_info_to_hold(routine, a.first.steps());
    require_apart(routine, {{"AB", a.stored}, {"pivots", pivots}, {"B", b}, {"info", info}});
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return info.count; }
  GbtrsProblem<T, Pivot> solving() const {
    return {Op::none,
            {a.stored.all_const(), {a.first.as_const(), a.first.lower, a.first.upper}},
            pivots.all_const(),
            b,
            info.all_const()};
  }

  /// A team pays for its barriers once a step updates this many entries: more where a thread for
  /// each matrix would read neighbouring addresses.
  Index team_width() const {
    const Index entries = a.first.below(0) * min(a.first.lower + a.first.upper, a.first.cols);
    return entries < (a.stored.interleaved() ? 1024 : 128) ? 1 : entries / 4;
  }

  template <kernel::AnyWorkers Workers>
  KOKKOS_FORCEINLINE_FUNCTION void member(const Workers& workers, Index p) const {
    const int status = kernel::factor_and_solve_band(workers, a[p], pivots[p], b[p]);
    workers.for_each(1, [&](Index /*one*/) { info[p](0, 0) = status; });
  }
};

}  // namespace tessera::detail
