#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "tessera/arch/gpu.hpp"

/// The sizes by which band Cholesky chooses its kernels. docs/performance.md names the machines
/// that they suit.
namespace tessera::detail::arch {

inline constexpr int max_band_threads = 256;

/// How a GPU team stages its matrices through scratch.
struct Staging {
  int threads = 0;  ///< Zero where a kernel does not suit a layout.
  int columns = 0;  ///< A power of two.
  int buffers = 0;
};

/// What lies side by side in memory: matrices, or the entries of a diagonal, or of a column or a
/// row of the lower triangle. LAPACK's own storage has the last two, as lower and as upper.
enum class BandOrder { interleaved, diagonals, columns, rows };

struct BandWork {
  Index kd;
  Index n;
  Index matrices;
  Index vectors;
  int scalar_bytes;
  BandOrder order;
  bool shared_factor;
};

/// A GPU kernel that factors bands with kd <= width.
struct BandWindow {
  int width;
  int lanes;      ///< Threads that work on each matrix: a power of two that divides `width`.
  int min_teams;  ///< Of max_band_threads, that must fit on a multiprocessor.
  Staging staging[4] = {};  ///< For each BandOrder.

  constexpr bool suits(const BandWork& work, Index gpu_threads) const {
    if (work.kd > width || staging[static_cast<int>(work.order)].threads == 0) return false;
    // Fewer lanes do less work but take longer over it, which pays once they half fill the GPU.
    constexpr int most_teams = tuned_resident_threads / max_band_threads;
    const Index capacity = gpu_threads * min_teams / most_teams;
    // One thread for each matrix does least of all, and needs only a few warps on a multiprocessor.
    if (lanes == 1 && width > 1) return work.matrices > gpu_threads / 24;
    return lanes == width || 2 * work.matrices * lanes > capacity;
  }
};

/// The widths at which a window still fits a thread's registers. The first that suits is taken.
/// Tiles of diagonals or rows take only part of each cache line. Those get a lane for each row, so
/// that few matrices are in flight and the cache still holds the rest when the next tile comes.
template <class T>
inline constexpr auto band_windows = [] {
  // clang-format off
  if constexpr (sizeof(T) < 16) {
    return std::to_array<BandWindow>({
      // width lanes min_teams  interleaved    diagonals    columns      rows
        {    1,    1,        4, {{ 64,  8, 1}, {32, 16, 3}, {32, 16, 3}, { 32, 16, 3}}},
        {    4,    1,        3, {{128,  4, 2}}},
        {    4,    4,        4, {{128,  8, 2}, {32, 32, 2}, {64, 16, 1}, { 32,  8, 1}}},
        {    8,    1,        1, {{ 32,  2, 2}}},
        {    8,    8,        4, {{128,  8, 2}, {32, 32, 2}, {64,  8, 2}, { 32,  8, 1}}},
        {   12,    1,        1, {{ 32,  2, 2}}},
        {   16,    8,        2, {{128,  8, 2}, {},          {64,  8, 2}}},
        {   16,   16,        3, {{128,  8, 2}, {64, 16, 1}, {64, 16, 2}, {128,  8, 2}}},
        {   24,    8,        1, {{ 64,  8, 2}, {32,  8, 2}, {64,  8, 2}, { 64,  8, 1}}},
        {   32,   16,        2, {{128, 16, 1}, {},          {32, 16, 1}}},
        {   32,   32,        2, {{256,  8, 2}, {32, 32, 1}, {32, 32, 1}, {128, 16, 1}}},
        {   48,   16,        1, {{ 64, 16, 1}, {32, 16, 1}, {32, 16, 1}, { 64, 16, 1}}},
        {   64,   32,        1, {{128,  8, 2}, {32, 32, 1}, {32, 32, 1}, { 64,  8, 2}}},
        {   64,   64,        1, {{128,  8, 2}, {64, 16, 2}, {64, 16, 2}, {128, 16, 2}}},
    });
  } else {
    return std::to_array<BandWindow>({
      // width lanes min_teams  interleaved    diagonals    columns      rows
        {    1,    1,        3, {{ 64,  4, 1}, {32,  8, 3}, {32,  8, 3}, { 32,  8, 3}}},
        {    4,    1,        1, {{ 32,  2, 2}}},
        {    4,    4,        3, {{ 64,  8, 2}, {32, 16, 2}, {64,  8, 1}, { 32,  8, 1}}},
        {    8,    8,        2, {{128,  4, 2}, {32, 16, 2}, {64,  8, 2}, { 32,  8, 1}}},
        {   16,    8,        1, {{ 64,  8, 2}, {32,  8, 2}, {32,  8, 2}}},
        {   16,   16,        2, {{128,  8, 2}, {32, 16, 1}, {64,  8, 2}, {128,  8, 2}}},
        {   32,   16,        1, {{ 64,  8, 2}, {32, 16, 1}, {32, 16, 1}}},
        {   32,   32,        1, {{128,  8, 2}, {32, 16, 1}, {32, 16, 1}, {128, 16, 1}}},
    });
  }
  // clang-format on
}();

/// The GPU kernels that substitute. Each lane holds `width` rows: an odd number, so that lanes
/// read different banks. A warp's lanes can share one right-hand side.
template <class T>
inline constexpr auto solve_windows = [] {
  const int halved = sizeof(T) < 16 ? 1 : 2;
  return std::to_array<BandWindow>({{1, 1, 4 / halved},
                                    {3, 1, 4 / halved},
                                    {5, 1, 4 / halved},
                                    {9, 1, 3 / halved},
                                    {17, 1, 2 / halved}});
}();
inline constexpr int max_solve_lanes = 32;
inline constexpr int max_solve_rows = solve_windows<double>.back().width;

/// What a GPU team stages at once.
struct BandTile {
  int matrices;
  int columns;      ///< A power of two.
  int lanes;        ///< Threads for each system: a power of two.
  int vectors = 1;  ///< Right-hand sides of each matrix.
  int buffers = 2;

  KOKKOS_FORCEINLINE_FUNCTION int systems() const { return matrices * vectors; }
  bool halve() { return ((columns > 1 ? columns : matrices) /= 2) > 0; }
};

/// Right-hand sides that share a factor are solved as lines, if they are this many and each has
/// this many rows for each diagonal. Shorter ones stream faster.
inline constexpr Index many_rhs = 8;
inline constexpr Index line_rows_of_a_diagonal = 64;

/// A staging as a tile, before it is cut to fit the batch and the scratch memory.
constexpr BandTile band_tile(Staging staging, int lanes, int vectors, const BandWork& work,
                             Index gpu_threads, int warp_threads) {
  if (work.scalar_bytes == 4) {  // The same bytes in each run of memory.
    work.order == BandOrder::interleaved
        ? staging.threads = min(2 * staging.threads, max_band_threads)
        : staging.columns = min(2 * staging.columns, 32);
  }
  // With few teams on a multiprocessor, none works while another waits, so each must load ahead.
  if (work.matrices * max(work.vectors, 1) * lanes < gpu_threads / 16) {
    staging.columns = max(staging.columns, 16);
    staging.buffers = max(staging.buffers, 2);
  }
  return {max(max(staging.threads, warp_threads) / (lanes * vectors), 1), staging.columns, lanes,
          vectors, staging.buffers};
}

/// Takes lanes until each stages few enough entries of a column for tiles to be long, and until
/// there are enough threads.
constexpr int solve_lanes(const BandWork& work, int vectors, Index gpu_threads) {
  const Index staged = (work.shared_factor ? 0 : work.kd + 1) + vectors;
  const Index most_staged = work.order == BandOrder::interleaved ? 6 : 3;
  // One of the two sweeps takes LAPACK's storage by rows, which wants few matrices in flight.
  const bool by_rows = work.order >= BandOrder::columns && vectors == 1;
  const auto too_few = [&](Index lanes) {
    const bool idle = work.matrices * vectors * lanes < gpu_threads / 6;
    return ((idle || by_rows) && lanes < work.kd) || work.kd > lanes * max_solve_rows ||
           staged > most_staged * lanes * vectors;
  };
  int lanes = 1;
  while (lanes < max_solve_lanes && too_few(lanes)) lanes *= 2;
  return lanes;
}

constexpr Staging solve_staging(const BandWork& work, int lanes, int vectors) {
  if (work.order == BandOrder::interleaved) {
    constexpr int neighbours = 16;  // Matrices whose entries fill a cache line.
    if (work.shared_factor || vectors > 4) return {128, 16, 1};
    return {vectors > 1 ? 128 : std::clamp(neighbours * lanes, 64, max_band_threads), 8, 1};
  }
  if (work.shared_factor) return {64, 32, 2};
  if (vectors > 1) return {64, lanes == 1 ? 16 : 32, 1};
  if (work.order == BandOrder::diagonals || lanes <= 2) return {32, 32, 1};
  return {128, lanes <= 8 ? 8 : 16, 1};
}

constexpr BandTile solve_tile(const BandWork& work, Index gpu_threads, int warp_threads) {
  constexpr int most_vectors = 16;
  const auto wanted =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(min(work.vectors, most_vectors))));
  const int lanes = solve_lanes(work, wanted, gpu_threads);
  const int vectors = min(wanted, max_band_threads / lanes);
  Staging staging = solve_staging(work, lanes, vectors);
  if (work.scalar_bytes == 16 && work.order != BandOrder::interleaved) staging.columns /= 2;
  return band_tile(staging, lanes, vectors, work, gpu_threads, warp_threads);
}

/// A form of SpikeInRegisters.
struct SpikeShape {
  int width;    ///< It serves this kd.
  int columns;  ///< That a thread holds.
  int longest;  ///< The largest n. Beyond it, partitions that run in order would be slower than a
                ///< stream.
  int min_teams;

  constexpr bool suits(const BandWork& work) const {
    return work.vectors == 1 && work.kd == width && work.n >= Index{2} * columns &&
           work.n <= longest;
  }

  /// Of a team. Interleaved ones need more, to fill a run of memory.
  constexpr int systems(const BandWork& work) const {
    const bool wide = work.order == BandOrder::interleaved && columns * work.scalar_bytes > 64;
    const auto fitting =
        static_cast<unsigned>((wide ? max_band_threads : 192) / ceil_div(work.n, columns));
    return static_cast<int>(min(std::bit_floor(fitting), work.n < Index{4} * columns ? 32 : 16));
  }
};

/// The first that suits is taken.
template <class T>
inline constexpr auto spike_shapes = [] {
  // clang-format off
  if constexpr (sizeof(T) == 4) {
    return std::to_array<SpikeShape>({
      // width  columns  longest  min_teams
        {    1,      16,     512,         3},
        {    2,      16,     512,         2},
        {    3,      16,     512,         2},
        {    4,      16,     512,         2},
    });
  } else if constexpr (sizeof(T) == 8) {
    return std::to_array<SpikeShape>({
      // width  columns  longest  min_teams
        {    1,      16,     512,         2},
        {    2,      16,     512,         1},
        {    3,       8,     384,         2},
        {    3,      16,     512,         1},
        {    4,       8,     384,         2},
        {    4,      16,     512,         1},
    });
  } else {
    return std::to_array<SpikeShape>({
      // width  columns  longest  min_teams
        {    1,       8,     256,         2},
        {    2,       8,     256,         1},
    });
  }
  // clang-format on
}();

/// The most rounds of its iteration. Doubles need about 10 if the diagonal is three times the rest
/// of its row.
inline constexpr int spike_rounds = 12;

/// A narrow solve takes SpikeInMemory if its systems are this long, and leave the GPU this idle.
inline constexpr int shortest_long_band = 1024;
inline constexpr int idle_threads_of_a_long_band = 128;

/// Teams are made smaller until there are this many.
inline constexpr int min_band_teams = 128;

/// A CPU converts this many columns at a time to and from a vector lane per matrix. A solve takes
/// more, so that the processor's own prefetcher finds the diagonals.
constexpr Index band_chunk_columns(Index kd, bool factors) {
  return factors ? 64 * ceil_div(max(kd, 1), 32) : 256;
}

/// The most that a CPU copies of a Pack of interleaved factors, to solve with them once.
inline constexpr Index band_copy_bytes = 128 << 10;

/// Contiguous columns this short reach their lanes faster one entry at a time than by transposes.
constexpr int band_gathered_rows(int lanes) { return max(lanes / 2, 5); }

/// Packs of matrices that a CPU thread factors side by side, so that each hides the other's roots.
constexpr int band_factor_packs(Index kd) { return kd <= 6 ? 2 : 1; }

}  // namespace tessera::detail::arch
