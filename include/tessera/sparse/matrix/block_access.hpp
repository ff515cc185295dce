#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/core/scalar.hpp"
#include "tessera/sparse/matrix/block_layout.hpp"
#include "tessera/sparse/matrix/bsr_matrix.hpp"

// Everything here is for use inside a kernel, or on the host for a matrix in host memory.
namespace tessera {
namespace detail {

/// The place of `col` among the sorted columns in [begin, end), or -1.
template <class Ordinal>
KOKKOS_FUNCTION Index bisect_columns(const Ordinal* columns, Index begin, Index end, Index col) {
  const Index k = first_not_below(columns, begin, end, col);
  return k < end && static_cast<Index>(columns[k]) == col ? k : -1;
}

/// The stored scalar at (row, col), or null. The columns must be sorted and distinct.
template <class Matrix>
KOKKOS_FUNCTION auto* find_entry(const Matrix& matrix, Index row, Index col) {
  const BlockLayout layout = block_layout_of(matrix);
  const auto [block_row, i] = divide(row, layout.size);
  const auto [block_col, j] = divide(col, layout.size);
  const auto* offsets = matrix.row_offsets().data() + block_row;
  const Index k = bisect_columns(matrix.columns().data(), static_cast<Index>(offsets[0]),
                                 static_cast<Index>(offsets[1]), block_col);
  return k < 0 ? nullptr : &matrix.values()(layout.index_of(k, i, j));
}

template <class Matrix>
using BlockView = Kokkos::View<typename Matrix::value_type**, Kokkos::LayoutStride,
                               typename Matrix::memory_space, Kokkos::MemoryUnmanaged>;

}  // namespace detail

/// Whether other threads may change the same block at the same time.
enum class Update { exclusive, atomic };

/// Block k, which must be below block_count(), as a View indexed (row, column) in either order.
template <BlockSparse Matrix>
KOKKOS_FUNCTION detail::BlockView<Matrix> block_view(const Matrix& matrix, std::int64_t k) {
  const detail::BlockLayout layout = detail::block_layout_of(matrix);
  const auto size = static_cast<std::size_t>(layout.size);
  const bool row_major = layout.order == BlockOrder::row_major;
  return detail::BlockView<Matrix>(
      matrix.values().data() + layout.index_of(k, 0, 0),
      Kokkos::LayoutStride(size, row_major ? size : 1, size, row_major ? 1 : size));
}

/// The k of a block stored at (block_row, block_col), or -1 if there is none. The time is
/// logarithmic in the row's length for a block that is present in a sorted row, else linear.
template <BlockSparse Matrix>
KOKKOS_FUNCTION std::int64_t find_block(const Matrix& matrix, std::int64_t block_row,
                                        std::int64_t block_col) {
  if (block_row < 0 || block_row >= static_cast<std::int64_t>(matrix.block_rows())) return -1;
  const auto* columns = matrix.columns().data();
  const auto begin = static_cast<std::int64_t>(matrix.row_offsets()(block_row));
  const auto end = static_cast<std::int64_t>(matrix.row_offsets()(block_row + 1));
  const std::int64_t found = detail::bisect_columns(columns, begin, end, block_col);
  if (found >= 0) return found;
  // Nothing says that the row is sorted, so a miss proves nothing yet.
  for (std::int64_t k = begin; k < end; ++k) {
    if (static_cast<std::int64_t>(columns[k]) == block_col) return k;
  }
  return -1;
}

namespace detail {

struct AddIntoEntry {
  static constexpr bool clears_repeats = false;

  template <class Value>
  KOKKOS_FUNCTION void operator()(Value& entry, Value value, Update update) const {
    if (update == Update::exclusive) {
      entry += value;
    } else {
      add_atomically(entry, value);
    }
  }
};

struct ReplaceEntry {
  static constexpr bool clears_repeats = true;

  template <class Value>
  KOKKOS_FUNCTION void operator()(Value& entry, Value value, Update update) const {
    if (update == Update::exclusive) {
      entry = value;
    } else {
      Kokkos::atomic_store(&entry, value);
    }
  }
};

/// A row's repeats of a column add up, so a replaced block counts alone only if they are zero.
template <class Change, class Ordinal, class Value>
KOKKOS_FUNCTION void clear_repeats(const Ordinal* columns, Value* values, Index entries,
                                   Index begin, Index end, Index kept, Update update) {
  for (Index k = begin; Change::clears_repeats && k < end; ++k) {
    if (k == kept || columns[k] != columns[kept]) continue;
    for (Index e = 0; e < entries; ++e) Change{}(values[k * entries + e], Value{}, update);
  }
}

template <class Change, class Matrix, class Block>
KOKKOS_FUNCTION bool change_block(const Matrix& matrix, Index block_row, Index block_col,
                                  const Block& block, Update update) {
  const Index k = find_block(matrix, block_row, block_col);
  if (k < 0) return false;
  const BlockLayout layout = block_layout_of(matrix);
  if constexpr (Kokkos::is_view_v<Block>) {
    if (block.extent_int(0) != layout.size || block.extent_int(1) != layout.size) {
      Kokkos::abort("tessera: the View given for a block does not have the matrix's block size");
    }
  }
  for (int i = 0; i < layout.size; ++i) {
    for (int j = 0; j < layout.size; ++j) {
      Change{}(matrix.values()(layout.index_of(k, i, j)),
               static_cast<scalar_of<Matrix>>(block(i, j)), update);
    }
  }
  clear_repeats<Change>(matrix.columns().data(), matrix.values().data(), layout.index_of(1, 0, 0),
                        static_cast<Index>(matrix.row_offsets()(block_row)),
                        static_cast<Index>(matrix.row_offsets()(block_row + 1)), k, update);
  return true;
}

}  // namespace detail

/// Adds block(i, j), a View or any callable, to the block at (block_row, block_col).
/// Returns false, and changes nothing, if no block is stored there.
template <BlockSparse Matrix, class Block>
  requires Writable<Matrix>
[[nodiscard]] KOKKOS_FUNCTION bool add_into_block(const Matrix& matrix, std::int64_t block_row,
                                                  std::int64_t block_col, const Block& block,
                                                  Update update = Update::exclusive) {
  return detail::change_block<detail::AddIntoEntry>(matrix, block_row, block_col, block, update);
}

/// Like add_into_block, but overwrites, and zeroes any other block that the row stores in that
/// column. Update::atomic holds for each entry, not the whole block.
template <BlockSparse Matrix, class Block>
  requires Writable<Matrix>
[[nodiscard]] KOKKOS_FUNCTION bool replace_block(const Matrix& matrix, std::int64_t block_row,
                                                 std::int64_t block_col, const Block& block,
                                                 Update update = Update::exclusive) {
  return detail::change_block<detail::ReplaceEntry>(matrix, block_row, block_col, block, update);
}

}  // namespace tessera
