#pragma once

#include <array>
#include <optional>

#include "tessera/arch/vector.hpp"
#include "tessera/core/index.hpp"
#include "tessera/core/scalar.hpp"

/// Every size that spmv chooses by. docs/performance.md names the machines that they suit.
namespace tessera::detail::arch {

/// What a thread of the GPU kernel for one vector or small blocks keeps in flight.
struct EntryLoads {
  int blocks;
  int entries;    ///< Of each of those blocks.
  int min_teams;  ///< Of the largest size, that must fit on a multiprocessor.
  int own_vectors;
  int vector_lanes;  ///< Threads that share entries, each with vectors of its own.
};

/// The kernels that are compiled. Floats take half the registers, so they keep more in flight.
template <class T>
inline constexpr auto entry_loads = [] {
  // clang-format off
  if constexpr (sizeof(T) == 16) {
    return std::to_array<EntryLoads>({
      // blocks  entries  min_teams  own_vectors  vector_lanes
        {     4,       1,         4,           1,            1},  // 0
        {     2,       2,         3,           2,            1},  // 1
        {     2,       2,         2,           4,            1},  // 2
        {     2,       2,         2,           2,            4},  // 3
    });
  } else {
    constexpr bool floats = sizeof(T) == 4;
    return std::to_array<EntryLoads>({
      //         blocks          entries  min_teams  own_vectors  vector_lanes
        {             7,               1,         4,           1,            1},  // 0
        {floats ? 5 : 4,  floats ? 3 : 2,         4,           1,            1},  // 1
        {             2,  floats ? 8 : 4,         4,           1,            1},  // 2
        {             2,  floats ? 5 : 3,         4,           2,            1},  // 3
        {             2,  floats ? 5 : 3,         3,           4,            1},  // 4
        {             2,               2,         3,           4,            2},  // 5
        {             2,               3,         2,           8,            1},  // 6
        {             3,               3,         3,           2,            4},  // 7
        {             3,               3,         4,           1,            1},  // 8
    });
  }
  // clang-format on
}();

/// How that kernel runs for a range of block sizes.
struct EntryShape {
  int up_to;         ///< The largest block size of the range.
  int loads;         ///< A row of entry_loads.
  int team_threads;  ///< Few suit uneven rows, and many waste less of their last warp.
  /// Rounds of loads that each thread should get from a row of the mean length. Fewer leave it
  /// mostly setting up and summing; more scatter the loads of a warp.
  int rounds;
};

/// Nothing if the blocks are large enough for the kernel on tensor cores to be faster.
template <class T>
constexpr std::optional<EntryShape> entry_shape(int size, Index vectors, bool adjacent_vectors) {
  const auto row_for_size =
      [size](std::initializer_list<EntryShape> table) -> std::optional<EntryShape> {
    for (const EntryShape& row : table) {
      if (size <= row.up_to) return row;
    }
    return {};
  };
  const int loads = (sizeof(T) == 16 ? 1 : 3) + (vectors > 2 ? 1 : 0);  // For 2 to 4 vectors.
  // Each is {up_to, loads, team_threads, rounds}.
  if (sizeof(T) == 16) {
    if (vectors > 4) return row_for_size({{2, 3, 64, 28}});
    if (vectors == 1)
      return row_for_size({{2, 0, 32, 2}, {3, 0, 64, 7}, {5, 0, 32, 4}, {128, 0, 128, 7}});
    return row_for_size({{2, loads, 32, 4}, {5, loads, 64, 7}, {128, loads, 128, 7}});
  }
  if (vectors == 1 && sizeof(T) == 4)
    return row_for_size(
        {{1, 0, 32, 1}, {3, 1, 32, 4}, {5, 2, 32, 7}, {8, 2, 64, 7}, {128, 2, 128, 7}});
  if (vectors == 1) {
    return row_for_size({{1, 0, 32, 1},
                         {2, 1, 32, 2},
                         {3, 8, 32, 3},
                         {5, 1, 32, 4},
                         {6, 1, 128, 7},
                         {8, 2, 32, 7},
                         {128, 2, 128, 7}});
  }
  if (vectors <= 4) {
    if (sizeof(T) == 4) return row_for_size({{5, loads, 32, 7}, {128, loads, 128, 7}});
    return row_for_size(
        {{2, loads, 32, 4}, {3, loads, 64, 4}, {5, loads, 64, 7}, {128, loads, 128, 7}});
  }
  const int largest = vectors <= 8 ? 4 : 3;
  if (size > largest) return {};
  if (adjacent_vectors) return row_for_size({{2, 5, 64, 7}, {3, 7, 64, 28}, {4, 5, 64, 28}});
  return row_for_size({{2, 5, 128, 28}, {3, 6, 64, 7}, {4, 5, 64, 28}});
}

/// A block that needs more is cut into strips.
inline constexpr int max_entry_threads = 256;

/// What a warp of the multivector GPU kernel holds and keeps in flight.
struct PanelLoads {
  int tiles;  ///< Of 8 rows each.
  int steps;  ///< Of 4 columns each.
  int min_teams;
  int vectors = 8;  ///< A multiple of 8.
  bool half = false;
  bool tensor_cores = true;
};

template <class T>
inline constexpr auto panel_loads = std::to_array<PanelLoads>(
    {{.tiles = 1, .steps = is_complex<T> ? 2 : 4, .min_teams = 8},
     {.tiles = 2, .steps = is_complex<T> ? 2 : 4, .min_teams = 6},
     {.tiles = 1, .steps = is_complex<T> ? 2 : 4, .min_teams = 6, .vectors = 16},
     {.tiles = 2, .steps = is_complex<T> ? 2 : 4, .min_teams = 4, .vectors = 16}});
inline constexpr PanelLoads half_panel_loads{.tiles = 2, .steps = 4, .min_teams = 8, .half = true};
/// For single precision on a GPU whose FP64 tensor cores are slow or absent.
inline constexpr PanelLoads plain_panel_loads{
    .tiles = 2, .steps = 2, .min_teams = 6, .tensor_cores = false};

/// The row of panel_loads whose tiles a product fills best.
constexpr int panel_loads_for(int block_size, Index vectors) {
  return (block_size <= 8 ? 0 : 1) + (vectors <= 8 ? 0 : 2);
}

inline constexpr int panel_warps = 4;

/// A GPU team of the kernel for scalar rows, and the entries that each thread keeps in flight.
struct ScalarLoads {
  int threads;
  int entries;
  int min_teams;
};
template <class T>
inline constexpr auto scalar_loads = [] {
  return ScalarLoads{.threads = 128, .entries = 4, .min_teams = sizeof(T) < 16 ? 16 : 8};
}();

/// A GPU cuts block rows into chunks if they are this many times longer than the mean.
inline constexpr int long_row_factor = 2;
/// A shorter mean counts as this, since a chunk must be worth a search for its row.
inline constexpr int least_mean_row = 8;
/// The teams that share such chunks, if a plan knows that there are some.
inline constexpr int long_row_teams = 16384;
/// Otherwise chunks grow until this many threads, which fit on the GPU at once, check one each.
inline constexpr int long_row_seekers = 65536;

/// A CPU unrolls blocks up to this size.
template <class T>
inline constexpr int unrolled_block_size = is_complex<T> ? 4 : 8;
/// It multiplies a block by this many vectors at once.
inline constexpr int micro_spmv_vectors = 4;
/// With blocks of 1 or 2 it takes this many rows at a time.
inline constexpr int tiny_block_rows = 64;
/// It takes the blocks of a row in runs of this many bytes, and prefetches one run ahead.
inline constexpr int spmv_run_bytes = 8192;
/// A kernel that needs one pass has no runs, and prefetches this far ahead.
inline constexpr int spmv_ahead_bytes = vector_bytes == 64 ? 8192 : 2048;

}  // namespace tessera::detail::arch
