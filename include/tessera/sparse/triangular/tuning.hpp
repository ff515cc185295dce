#pragma once

#include "tessera/core/index.hpp"

namespace tessera::detail::arch {

/// A level with fewer bytes of blocks takes a CPU thread less time than waking the others does.
inline constexpr Index narrow_level_bytes = 64 << 10;
/// The same in rows, while they are being ordered.
inline constexpr int narrow_front_on_cpu = 256;
/// How far ahead of its arithmetic a CPU asks for blocks.
inline constexpr int sweep_ahead_bytes = 4096;

// The rest is for a GPU.

inline constexpr int narrow_front_on_gpu = 2;
/// Of a team that factors a row: a thread for each entry of a block, up to this many.
inline constexpr int most_row_threads = 256;
/// A row's blocks may take this much scratch for each, which lets registers limit the teams.
inline constexpr int row_bytes_of_a_thread = 208;
/// The blocks of an earlier row that a team fetches at once. Few rows have more in a triangle.
inline constexpr int largest_row_batch = 8;
/// A row with more upper blocks than this is searched, not walked through.
inline constexpr int long_pivot_row = 64;
inline constexpr int inverting_threads = 64;
inline constexpr int sweep_threads = 128;
/// The scratch of a chunk. Bytes on their way there are what keeps memory busy.
inline constexpr int chunk_bytes = 20480;
/// Teams further ahead would only spin, and slow those that work.
inline constexpr int levels_in_flight = 4;
inline constexpr int fewest_sweeping_teams = 32;
/// The vectors that go through a sweep together, and share its reads through the cache.
inline constexpr int sweep_vectors = 8;

}  // namespace tessera::detail::arch
