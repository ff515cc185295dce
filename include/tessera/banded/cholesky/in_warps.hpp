#pragma once

#include "tessera/arch/team.hpp"
#include "tessera/arch/warps.hpp"
#include "tessera/banded/cholesky/pivot.hpp"
#include "tessera/dense/cholesky/band_panel.hpp"

/// Blocked band Cholesky (single.hpp) for team::pbtrf of reals, on tensor cores: left-looking, in
/// panels of 8 columns that a warp takes 8 rows at a time. Like team::gemm it must stay within 64
/// registers, so earlier columns come from the cache. Floats are worked on as doubles.
namespace tessera::detail::kernel {

/// A lane holds the entries (row, col) and (row, col + 4) of an 8 x 8 tile. Its rows are dealt out
/// so that each half of a tile is, as it stands, either operand of a product or half its result.
template <class T, class Warps>
class WarpPanel {
 public:
  static constexpr int width = 8;
  static constexpr int half = width / 2;
  struct Tile {
    double halves[2];
  };

  KOKKOS_FORCEINLINE_FUNCTION WarpPanel(const Warps& warps, const MatrixRef<T>& band, int first)
      : warps_(warps), panel_(band, first, width), earlier_(first) {}

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return panel_.rows; }

  /// The rows from `top` on, less what the earlier columns contribute.
  KOKKOS_FORCEINLINE_FUNCTION Tile reduced(int top) const {
    const int i = top + row();
    Tile tile{{entry(i, col()), entry(i, col() + half)}};
    TESSERA_NO_UNROLL
    for (int k = panel_.first_to_reach(top, earlier_, width) + col(); k < 0; k += width) {
      const Tile own{{panel_.or_zero(i, k), panel_.or_zero(i, k + half)}};
      const Tile upper{{panel_.or_zero(row(), k), panel_.or_zero(row(), k + half)}};
      TESSERA_UNROLL
      for (int h = 0; h < 2; ++h)
        warps_.add_product(tile.halves[0], tile.halves[1], -own.halves[h], upper.halves[h]);
    }
    return tile;
  }

  /// Turns a reduced tile into the factor's. The `top` one comes first, as both arguments, and
  /// returns the first column with a bad pivot, or `width`.
  template <bool IsTop>
  KOKKOS_FORCEINLINE_FUNCTION int eliminate(Tile& tile, const Tile& top) {
    int failed = width;
    TESSERA_UNROLL
    for (int h = 0; h < 2; ++h) {
      double& value = tile.halves[h];
      double unused = 0;
      if (h == 1) warps_.add_product(unused, value, -tile.halves[0], top.halves[0]);
      TESSERA_UNROLL
      for (int k = 0; k < half; ++k) {
        if constexpr (IsTop) {
          const double pivot = warps_.from(lane_of(h, k, k), value);
          if (!is_positive(pivot)) failed = min(failed, h * half + k);
          const double reciprocal = root_of(pivot).reciprocal;
          if (col() == k) reciprocals_[h] = reciprocal;
          // An infinite pivot stays so.
          if (col() == k && (reciprocal != 0 || lane_ != lane_of(h, k, k))) value *= reciprocal;
        } else if (col() == k) {
          value *= reciprocals_[h];
        }
        if (k + 1 == half) break;
        const double own = warps_.from(lane_ - col() + k, value);
        const double upper = warps_.from(lane_of(h, col(), k), top.halves[h]);
        if (col() > k) value -= own * upper;
      }
    }
    return failed;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int top, const Tile& tile) const {
    TESSERA_UNROLL
    for (int h = 0; h < 2; ++h) {
      if (const int i = top + row(), j = h * half + col(); panel_.stores(i, j))
        panel_(i, j) = static_cast<T>(tile.halves[h]);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int row() const { return lane_ / width + (lane_ & half); }
  KOKKOS_FORCEINLINE_FUNCTION int col() const { return lane_ & (half - 1); }
  /// The lane of entry (i, j) of the diagonal square of half h.
  KOKKOS_FORCEINLINE_FUNCTION static int lane_of(int h, int i, int j) {
    return i * width + h * half + j;
  }
  /// Past the last row the matrix goes on as the identity.
  KOKKOS_FORCEINLINE_FUNCTION double entry(int i, int j) const {
    return panel_.stores(i, j) ? panel_(i, j) : T(i == j);
  }

  const Warps& warps_;
  BandPanel<T> panel_;
  int earlier_;
  int lane_ = arch::pinned(warps_.lane);
  double reciprocals_[2] = {};  ///< Of the diagonal in this lane's columns.
};

/// Every warp factors a panel's top tile for itself, so that a panel takes one barrier.
template <class Warps, class T>
KOKKOS_FORCEINLINE_FUNCTION int factor_band_in_warps(const Warps& warps, const MatrixRef<T>& band) {
  using Panel = WarpPanel<T, Warps>;
  int info = 0;
  TESSERA_NO_UNROLL
  for (int first = 0; first < static_cast<int>(band.cols) && info == 0; first += Panel::width) {
    Panel panel(warps, band, first);
    auto top_tile = panel.reduced(0);
    if (const int failed = panel.template eliminate<true>(top_tile, top_tile);
        failed < Panel::width)
      info = first + failed + 1;
    TESSERA_NO_UNROLL
    for (int top = (1 + warps.own) * Panel::width; top < panel.rows();
         top += warps.count * Panel::width) {
      auto tile = panel.reduced(top);
      panel.template eliminate<false>(tile, top_tile);
      panel.store(top, tile);
    }
    warps.barrier();
    if (warps.own == 0) panel.store(0, top_tile);  // Nobody reads it again.
  }
  warps.barrier();
  return info;
}

}  // namespace tessera::detail::kernel
