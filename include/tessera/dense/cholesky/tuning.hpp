#pragma once

#include "tessera/core/scalar.hpp"

/// Every size that blocked Cholesky chooses by on a GPU.
namespace tessera::detail::arch {

/// How a team of the blocked factorization stands on its panels.
struct PanelShape {
  int width;  ///< Columns that it takes at once.
  bool tensor_cores = false;
  int matrices = 1;  ///< Neighbours in an interleaved batch.
  int own_rows = 1;  ///< Of each thread.
  int max_threads = 256;
  int min_teams = 2;
};

template <class T>
constexpr PanelShape band_panel(bool tensor_cores) {
  return {.width = sizeof(T) < 16 ? 16 : 8, .tensor_cores = tensor_cores};
}

/// Its matrices fill the 32 bytes that the cache serves at once.
template <class T>
inline constexpr auto interleaved_band_panel = [] {
  return PanelShape{.width = band_panel<T>(false).width,
                    .matrices = 32 / sizeof(T),
                    .own_rows = 2,
                    .max_threads = 384,
                    .min_teams = 1};
}();

/// A dense matrix of this size leaves room in scratch for too few others, so it is factored in
/// place.
constexpr Index least_blocked_bytes(bool interleaved) {
  return interleaved ? 80 * 80 * 8 : 96 * 96 * 8;
}

}  // namespace tessera::detail::arch
