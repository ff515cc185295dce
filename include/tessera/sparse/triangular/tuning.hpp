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
inline constexpr int factoring_threads = 64;
/// They share out the products of its elimination.
inline constexpr int factoring_lanes_of_a_scalar_row = 3;
inline constexpr int sweep_threads = 128;
/// On average. It is a little less than a thread loads at once, so that most rows take one round.
inline constexpr double sweep_entries_of_a_thread = 3.5;
/// Teams further ahead would only spin, and slow those that work.
inline constexpr int levels_in_flight = 6;
inline constexpr int fewest_sweeping_teams = 32;
/// The vectors that go through a sweep together, and share its reads through the cache.
inline constexpr int sweep_vectors = 8;

}  // namespace tessera::detail::arch
