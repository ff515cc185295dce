#pragma once

#include "tessera/core/index.hpp"

namespace tessera::detail::arch {

/// A level with fewer bytes of blocks takes a CPU thread less time than waking the others does.
inline constexpr Index narrow_level_bytes = 64 << 10;
/// The same in rows, while they are being ordered.
inline constexpr int narrow_front_on_cpu = 256;
/// How far ahead of its arithmetic a CPU asks for blocks.
inline constexpr int sweep_ahead_bytes = 4096;

// The rest is for a GPU. It follows from latencies, and has not been tuned by measurement.

inline constexpr int narrow_front_on_gpu = 2;
inline constexpr int sweep_threads = 256;
/// Entries that a thread has in flight. A row gets threads enough to need about one such round.
inline constexpr int sweep_loads = 4;
/// A level that one team can take in this many turns is not worth a launch.
inline constexpr int narrow_level_turns = 2;

}  // namespace tessera::detail::arch
