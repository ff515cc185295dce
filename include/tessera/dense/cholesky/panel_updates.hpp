#pragma once

#include "tessera/arch/mma.hpp"
#include "tessera/arch/team.hpp"
#include "tessera/dense/cholesky/band_panel.hpp"
#include "tessera/dense/cholesky/tuning.hpp"
#include "tessera/exec/launch.hpp"

/// The blocked factorization's two ways to subtract the `earlier` columns from a panel. Each sets
/// a thread's `rows`, which start as zero, to the reduced ones from row `own` on.
namespace tessera::detail::kernel {

/// Earlier columns that a thread loads at once. It divides a panel's width, so that no step starts
/// before the matrix does.
inline constexpr int panel_step = 2 * arch::mma_depth;

/// Calls visit(c, entry) for each stored entry of row i in the `Count` columns from `first` on.
/// Compilers would keep all of their addresses in registers, if they could tell what the stride is.
template <int Count, class T, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void along_row(const BandPanel<T>& panel, int i, int first,
                                           const Visit& visit) {
  const int stride = arch::opaque(panel.col_stride);
  i = arch::opaque(i);
  const int begin = i < panel.rows ? i - panel.kd - first : Count;
  Index offset = Index{i} * panel.row_stride + Index{first} * stride;
  TESSERA_UNROLL
  for (int c = 0; c < Count; ++c, offset += stride) {
    if (c >= begin && first + c <= i) visit(c, panel.corner[offset]);
  }
}

/// For a team with one matrix: each warp makes one matrix product for its 32 rows, with operands
/// from the cache, and deals the result out by rows through scratch.
template <class T, arch::PanelShape Shape>
struct UpdateInWarps {
  static constexpr int strip = arch::mma_threads;
  static constexpr int at_once = 8;  ///< Columns that pass through scratch.
  static constexpr int pitch = at_once + 1;

  static int scratch_entries(int threads) { return threads * pitch; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Team& team, int rank, int /*threads*/,
                                              T* scratch, const BandPanel<T>& panel, int earlier,
                                              int own, T (&rows)[1][Shape.width]) {
    const int lane = rank % strip;
    const int top = own - lane;
    arch::RegisterTile<T, strip / arch::mma_threads_down, Shape.width / arch::mma_threads_across,
                       arch::mma_threads_down, arch::mma_threads_across, Shape.tensor_cores>
        sums(lane);
    sums.for_each([&](int r, int c, int i, int j) {
      sums.set(r, c, panel.stores(top + i, j) ? panel(top + i, j) : T{});
    });
    TESSERA_NO_UNROLL
    for (int first = panel.first_to_reach(top, earlier, panel_step); first < 0;
         first += panel_step) {
      sums.template add_product<panel_step / arch::mma_depth>(
          [&](int i, int k) { return panel.or_zero(top + i, first + k); },
          [&](int k, int j) { return -conj_if(true, panel.or_zero(j, first + k)); });
    }

    T* const dealt = scratch + (rank - lane) * pitch;
    TESSERA_UNROLL
    for (int first = 0; first < Shape.width; first += at_once) {
      sums.for_each([&](int r, int c, int i, int j) {
        if (j / at_once * at_once == first)
          dealt[i * pitch + j - first] = static_cast<T>(sums.get(r, c));
      });
      team.warp_barrier();
      TESSERA_UNROLL
      for (int c = 0; c < at_once; ++c) rows[0][first + c] = dealt[lane * pitch + c];
      team.warp_barrier();
    }
  }
};

/// For a team whose neighbouring threads have neighbouring matrices, which tensor cores cannot
/// take. The panel's top rows, which all threads need, pass through scratch in chunks.
template <class T, arch::PanelShape Shape>
struct UpdateInterleaved {
  static constexpr int width = Shape.width;
  static constexpr int column_entries = width * Shape.matrices;
  /// As many columns as fit beside the top squares.
  static constexpr int chunk =
      (max_scratch_bytes / (column_entries * sizeof(T)) - width - 2) / panel_step * panel_step;

  static int scratch_entries(int /*threads*/) { return chunk * column_entries; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Team& team, int rank, int threads, T* scratch,
                                              const BandPanel<T>& panel, int earlier, int own,
                                              T (&rows)[Shape.own_rows][width]) {
    const int place = rank / Shape.matrices;
    T* const upper = scratch + rank % Shape.matrices * partition;
    TESSERA_UNROLL
    for (int r = 0; r < Shape.own_rows; ++r)
      along_row<width>(panel, own + r, 0, [&](int c, T entry) { rows[r][c] = entry; });
    const int own_first = panel.first_to_reach(own, earlier, panel_step);
    TESSERA_NO_UNROLL
    for (int first = panel.first_to_reach(own - place * Shape.own_rows, earlier, panel_step);
         first < 0; first += chunk) {
      const int count = min(-first, chunk);
      team.barrier();  // Everyone is done with the last chunk.
      TESSERA_NO_UNROLL
      for (unsigned item = place; item < static_cast<unsigned>(count * width); item += threads) {
        const auto c = static_cast<int>(item % width);
        const auto k = static_cast<int>(item / width);
        const bool present = panel.reaches(c, first + k);
        arch::start_copy(upper + offset(k, c), present ? &panel(c, first + k) : panel.corner,
                         present);
      }
      arch::commit_copies();
      arch::await_copies<0>();
      team.barrier();
      TESSERA_NO_UNROLL
      for (int k = max(own_first - first, 0); k < count; k += panel_step)
        subtract(upper + k * column_entries, panel, own, first + k, rows);
    }
  }

 private:
  /// Matrices take turns in partitions of 16 bytes, which is what one instruction reads.
  static constexpr int partition = 16 / sizeof(T);
  KOKKOS_FORCEINLINE_FUNCTION static int offset(int k, int c) {
    return k * column_entries + c / partition * partition * Shape.matrices + c % partition;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void subtract(const T* upper, const BandPanel<T>& panel,
                                                   int own, int first,
                                                   T (&rows)[Shape.own_rows][width]) {
    upper = static_cast<const T*>(__builtin_assume_aligned(upper, 16));
    T entries[panel_step][Shape.own_rows] = {};
    TESSERA_UNROLL
    for (int r = 0; r < Shape.own_rows; ++r)
      along_row<panel_step>(panel, own + r, first, [&](int k, T entry) { entries[k][r] = entry; });
    arch::keep_loads_ahead();
    TESSERA_UNROLL
    for (int k = 0; k < panel_step; ++k) {
      TESSERA_UNROLL
      for (int c = 0; c < width; ++c) {
        const T factor = -conj_if(true, upper[offset(k, c)]);
        TESSERA_UNROLL
        for (int r = 0; r < Shape.own_rows; ++r)
          rows[r][c] = multiply_add(entries[k][r], factor, rows[r][c]);
      }
    }
  }
};

}  // namespace tessera::detail::kernel
