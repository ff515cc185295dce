#pragma once

#include <algorithm>

#include "tessera/banded/cholesky/pivot.hpp"
#include "tessera/exec/batch_lanes.hpp"

/// Left-looking band Cholesky and substitution, with the equations of single.hpp, on Packs.
namespace tessera::detail::kernel {

/// Some columns of a lower band of Packs, with zeros around them so that loops need no edge cases.
/// Each step advances a prefetch by a share of the bytes that it works on.
template <class T>
class PackedBand {
  using P = Pack<T>;
  /// Entries of a column that the factorization updates at once.
  static constexpr int strip = 4;
  static constexpr Index pack_bytes = sizeof(P);

 public:
  /// In Packs.
  static Index size(Index diagonals, Index columns) {
    return pitch(diagonals) * (diagonals + columns + 1);
  }

  PackedBand() = default;

  /// Holds `columns` of the n, and those before them on which they depend, in `storage`.
  PackedBand(P* storage, Index diagonals, Index n, Index columns)
      : storage_(storage),
        band_{storage_ + diagonals * pitch(diagonals), diagonals, columns, 1, pitch(diagonals)},
        n_(n) {
    std::fill(storage_, column(columns + 1), P{});
  }

  /// Makes room for the columns from `first` on. Matrices are walked from 0 upwards.
  void slide_to(Index first) {
    if (first == 0 && origin_ > 0) {
      std::fill(storage_, band_.data, P{});
      origin_ = 0;
    } else if (first == origin_ + band_.cols) {
      std::copy(column(first - band_.rows), column(first), storage_);
      origin_ = first;
    }
  }

  /// Calls move(i, j, count, place, pitch) for each line of the columns [begin, end), as
  /// BatchLanes takes them: the columns, or else the diagonals.
  template <class Move>
  void for_each_line(bool by_columns, Index begin, Index end, const Move& move) const {
    for (Index line = 0; line < (by_columns ? end - begin : band_.rows); ++line) {
      const Index j = begin + line;
      const Index count = by_columns ? min(band_.rows, n_ - j) : min(end, n_ - line) - begin;
      move(by_columns ? j : line, by_columns ? 0 : begin, count,
           by_columns ? column(j) : column(begin) + line, by_columns ? 1 : band_.col_stride);
    }
  }

  /// Factors columns j and j + 1, which share their loads. It is left-looking, so that each entry
  /// is summed in a register and stored once. A pivot that is not positive leaves a diagonal entry
  /// that is not, and NaN in all later ones.
  [[gnu::always_inline]] void factor_pair(Index j, arch::PrefetchStream& prefetch) const {
    const Index rows = band_.rows;
    const Index along_row = band_.col_stride - 1;
    // Both count rows from j. Entries outside the band are zero, and stay so.
    P* const left = column(j);
    P* const right = left + along_row;

    // The 2 x 2 corner comes first, so that the rows below hide the wait for its roots.
    P corner[] = {left[0], left[1], right[1]};
    for (const P* row = left - (rows - 1) * along_row; row < left; row += along_row) {
      corner[0] -= row[0].conjugated() * row[0];
      corner[1] -= row[0].conjugated() * row[1];
      corner[2] -= row[1].conjugated() * row[1];
    }
    const RealLanes<P> left_reciprocal = take_root(corner[0], left[0]);
    P multiplier{};
    if (rows > 1) left[1] = multiplier = times_reals(corner[1], left_reciprocal);
    const RealLanes<P> right_reciprocal =
        take_root(corner[2] - multiplier * multiplier.conjugated(), right[1]);

    for (Index first = 2; first <= rows; first += strip) {
      prefetch.advance(min(rows - first + 2, strip + 1) * pack_bytes);
      P sums[2][strip];
      TESSERA_UNROLL
      for (int r = 0; r < strip; ++r) {
        sums[0][r] = left[first + r];
        sums[1][r] = right[first + r];
      }
      for (const P* row = left - (rows - 1 - first) * along_row; row < left; row += along_row) {
        P factors[] = {row[0].conjugated(), row[1].conjugated()};
        arch::keep_in_register(factors[0].reals);
        arch::keep_in_register(factors[1].reals);
        TESSERA_UNROLL
        for (int r = 0; r < strip; ++r) {
          P entry = row[first + r];
          arch::keep_in_register(entry.reals);
          sums[0][r] -= factors[0] * entry;
          sums[1][r] -= factors[1] * entry;
        }
      }
      TESSERA_UNROLL
      for (int r = 0; r < strip; ++r) {
        const Index i = first + r;
        if (i == rows) {
          right[i] = times_reals(sums[1][r], right_reciprocal);
          break;
        }
        const P entry = left[i] = times_reals(sums[0][r], left_reciprocal);
        right[i] = times_reals(sums[1][r] - multiplier.conjugated() * entry, right_reciprocal);
      }
    }
  }

  /// LAPACK's info for one lane of some factored columns.
  int info(int lane, Index begin, Index end) const {
    const auto failed = [&](Index j) {
      return !is_positive(real_part(std::as_const(*column(j))[lane]));
    };
    // A failure reaches every later pivot, unless the matrix is diagonal.
    if (band_.rows > 1 && !failed(end - 1)) return 0;
    for (Index j = begin; j < end; ++j) {
      if (failed(j)) return static_cast<int>(j + 1);
    }
    return 0;
  }

  /// Needs all n columns, and reads each of them whole in either direction.
  void substitute(const Sweep sweep, P* x, arch::PrefetchStream& band_prefetch,
                  arch::PrefetchStream& x_prefetch) const {
    const MatrixRef<P> band = band_;
    arch::PrefetchStream prefetch[] = {band_prefetch, x_prefetch};
    // What the last step left for this one comes in a register: every step waits for it.
    P carried = x[0];
    for (Index step = 0; step < band.cols; ++step) {
      prefetch[0].advance(band.rows * pack_bytes / 4);
      prefetch[1].advance(pack_bytes / 2);
      const Index j = sweep.backward ? band.cols - 1 - step : step;
      const Index reach = min(band.rows, band.cols - j) - 1;
      const P* const own = &band(0, j);
      const auto entry = [&](Index d) { return conj_if(sweep.conjugate, own[d]); };
      if (sweep.backward) {
        P sums[strip] = {x[j]};
        Index d = reach;
        for (; d > strip; d -= strip) {
          TESSERA_UNROLL
          for (int r = 0; r < strip; ++r) sums[r] -= entry(d - r) * x[j + d - r];
        }
        P sum = reach > strip ? (sums[0] + sums[1]) + (sums[2] + sums[3]) : sums[0];
        for (; d > 1; --d) sum -= entry(d) * x[j + d];
        if (reach > 0) sum -= entry(1) * carried;
        x[j] = carried = divided(sweep, sum, *own);
      } else {
        const P unknown = x[j] = divided(sweep, carried, *own);
        if (j + 1 < band.cols) carried = reach > 0 ? x[j + 1] - entry(1) * unknown : x[j + 1];
        for (Index d = 2; d <= reach; ++d) x[j + d] -= entry(d) * unknown;
      }
    }

    band_prefetch = prefetch[0];
    x_prefetch = prefetch[1];
  }

 private:
  /// Odd, so that a diagonal spreads over the sets of the cache.
  static Index pitch(Index diagonals) { return (diagonals + strip) | 1; }

  /// Sets `root` to that of a pivot's real part, and returns its reciprocal.
  [[gnu::always_inline]] static RealLanes<P> take_root(const P& pivot, P& root) {
    const auto [value, reciprocal] = root_of(real_part(pivot));
    root = times_reals(P(1), value);
    return reciprocal;
  }

  P* column(Index j) const { return &band_(0, j - origin_); }

  P* storage_ = nullptr;
  MatrixRef<P> band_{};
  Index n_ = 0;
  Index origin_ = 0;  ///< The first column of band_.
};

}  // namespace tessera::detail::kernel
