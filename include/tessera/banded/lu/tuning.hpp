#pragma once

#include "tessera/core/index.hpp"

/// Every size that band LU chooses by on a GPU.
namespace tessera::detail::arch {

/// A team's shape, before it is cut to fit in scratch.
struct BandTeam {
  int diagonals_of_a_lane;  ///< Off the main one, and for each right-hand side.
  int threads;              ///< Unless the members that fill a run of memory need more.
  int tile;                 ///< Columns.
};

/// Short tiles let more members fit on a multiprocessor, and long ones use whole cache lines.
constexpr BandTeam band_team(bool factors, bool interleaved, Index diagonals) {
  const bool wide = diagonals > 16;
  if (factors) return {2, interleaved || wide ? 32 : 128, !interleaved && wide ? 16 : 8};
  return {4, interleaved ? 32 : 64, interleaved || wide ? 4 : 8};
}

/// Of memory, that the members of an interleaved batch fill together.
inline constexpr int band_run_bytes = 64;

}  // namespace tessera::detail::arch
