#pragma once

#include "tessera/banded/cholesky/single.hpp"
#include "tessera/core/arguments.hpp"
#include "tessera/core/options.hpp"

/// Kernels are written once for the three kinds of work here, and ask `factors` and `solves`.
namespace tessera::detail {

/// A batch in LAPACK's band storage: entry (i, j) is in column j, at row diagonal_row() + i - j.
template <class T>
struct Bands : BatchRef<T> {
  Uplo uplo;

  KOKKOS_FORCEINLINE_FUNCTION Index n() const { return this->cols; }
  KOKKOS_FORCEINLINE_FUNCTION MatrixRef<T> lower(Index p) const {
    return lower_band(uplo, (*this)[p]);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index diagonal_row() const {
    return uplo == Uplo::lower ? 0 : this->rows - 1;
  }
  BatchRef<T> all_lower() const { return this->with(lower(0)); }
  /// Without diagonals that lie wholly outside the matrices.
  Index kd() const { return min(this->rows, this->cols) - 1; }

  void require_diagonal(const char* routine) const {
    require(this->rows > 0 || n() == 0, routine, "each band in AB is ", this->shape(),
            "; it needs kd + 1 rows, so at least one");
  }
  void require_order(const char* routine, Index rows_of_b) const {
    require_diagonal(routine);
    require(rows_of_b == n(), routine, "the matrices in AB have order ", n(), " but B has ",
            rows_of_b, " rows");
  }
};

template <class T>
struct PbtrfProblem {
  static constexpr const char* routine = "batched::pbtrf";
  static constexpr bool factors = true;
  static constexpr bool solves = false;
  using Options = BandOptions;
  using scalar_type = T;

  Bands<T> ab;
  BatchRef<int> info;
  const int* is_needed = nullptr;  ///< If it points to a zero, an earlier kernel did the work.

  void validate() const {
    ab.require_diagonal(routine);
    require_info_to_hold(routine, ab.n());
    require_apart(routine, {{"AB", ab}, {"info", info}});
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return ab.count; }
  KOKKOS_FORCEINLINE_FUNCTION static Index vectors() { return 0; }
  Index team_width() const { return max(ab.kd(), 2); }

  template <kernel::AnyWorkers Workers>
  KOKKOS_FORCEINLINE_FUNCTION int member(const Workers& workers, Index p) const {
    const int status = kernel::factor_band(workers, ab.lower(p));
    workers.for_each(1, [&](Index /*one*/) { info[p](0, 0) = status; });
    return status;
  }
};

/// One or two triangular solves with each band: what pbtrs and tbsv both come to.
template <class T>
struct BandSweeps {
  static constexpr bool factors = false;
  static constexpr bool solves = true;
  using Options = BandOptions;
  using scalar_type = T;

  const char* routine;
  Bands<const T> ab;
  BatchRef<T> b;
  int sweep_count = 2;
  Sweep first = cholesky_sweep(ab.uplo, false);
  Sweep second = cholesky_sweep(ab.uplo, true);

  void validate() const {
    ab.require_order(routine, b.rows);
    require_apart(routine, {{"AB", ab}, {"B", b}});
  }

  /// The solves with matrix p, as a batch of its right-hand sides that share a factor.
  BandSweeps of_matrix(Index p) const {
    return {routine,
            {{ab[p], b.cols, 0}, ab.uplo},
            {b[p].columns(0, 1), b.cols, b.col_stride},
            sweep_count,
            first,
            second};
  }
  const BandSweeps& solving() const { return *this; }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return ab.count; }
  KOKKOS_FORCEINLINE_FUNCTION Index vectors() const { return b.cols; }
  Index team_width() const { return 1 + (ab.kd() + 1) * b.cols; }

  template <kernel::AnyWorkers Workers>
  KOKKOS_FORCEINLINE_FUNCTION void member(const Workers& workers, Index p) const {
    for (int pass = 0; pass < sweep_count; ++pass)
      kernel::substitute(workers, pass == 0 ? first : second, ab.lower(p), b[p]);
  }
};

template <class T>
struct PbtrsProblem : BandSweeps<T> {
  PbtrsProblem(const Bands<const T>& bands, const BatchRef<T>& rhs)
      : BandSweeps<T>{"batched::pbtrs", bands, rhs} {}
};

template <class T>
struct TbsvProblem : BandSweeps<T> {
  TbsvProblem(Op op, Diag diag, const Bands<const T>& bands, const BatchRef<T>& rhs)
      : BandSweeps<T>{"batched::tbsv", bands, rhs, 1, triangular_sweep(bands.uplo, op, diag)} {}
};

template <class T>
struct PbsvProblem : PbtrfProblem<T> {
  static constexpr const char* routine = "batched::pbsv";
  static constexpr bool solves = true;
  using PbtrfProblem<T>::ab;

  BatchRef<T> b;

  void validate() const {
    ab.require_order(routine, b.rows);
    require_info_to_hold(routine, ab.n());
    require_apart(routine, {{"AB", ab}, {"B", b}, {"info", this->info}});
  }

  const PbtrfProblem<T>& factoring() const { return *this; }
  BandSweeps<T> solving() const { return {routine, {ab.all_const(), ab.uplo}, b}; }
  KOKKOS_FORCEINLINE_FUNCTION Index vectors() const { return b.cols; }
};

}  // namespace tessera::detail
