#pragma once

/// The sizes by which the factorizations choose.
namespace tessera::detail::arch {

/// Of a team that factors a row: a thread for each entry of a block, up to this many.
inline constexpr int most_row_threads = 256;
/// A row's blocks may take this much scratch for each, which lets registers limit the teams.
inline constexpr int row_bytes_of_a_thread = 208;
/// The blocks of an earlier row that a team looks up at once, with a thread for each.
inline constexpr int least_row_batch = 8;
inline constexpr int largest_row_batch = 32;
/// A level's teams grow until they take one in this many of a GPU's threads. Later levels wait
/// beside them.
inline constexpr int busy_share = 6;
/// A row with more upper blocks than this is searched, not walked through.
inline constexpr int long_pivot_row = 64;
inline constexpr int inverting_threads = 64;

/// Up to this block size a CPU inverts a pivot in registers.
template <class T>
inline constexpr int unrolled_inverse = is_complex<T> ? 0 : 4;

}  // namespace tessera::detail::arch
