#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

#include "tessera/core/concepts.hpp"
#include "tessera/core/enums.hpp"
#include "tessera/core/error.hpp"

namespace tessera {
namespace detail {

using DefaultMemorySpace = Kokkos::DefaultExecutionSpace::memory_space;

/// A rank-1 View whose memory can be shared as Element in MemorySpace.
template <class View, class Element, class MemorySpace>
concept SharesAs =
    ViewOfRank<View, 1> && Holds<View, std::remove_const_t<Element>> &&
    (std::is_const_v<Element> || Writable<View>) &&
    bool(Kokkos::SpaceAccessibility<MemorySpace, typename View::memory_space>::assignable);

/// Narrows a count to the index type that will address it.
template <std::integral Integer>
Integer checked_count(const char* routine, const char* name, Index count) {
  require(count >= 0, routine, name, " is ", count, "; it must not be negative");
  require(std::in_range<Integer>(count), routine, name, " is ", count,
          " but its index type holds at most ", +std::numeric_limits<Integer>::max());
  return static_cast<Integer>(count);
}

inline int checked_block_size(const char* routine, Index block_size,
                              const char* name = "block_size") {
  // Keeps a position inside a block within int.
  constexpr int largest = 46340;
  require(block_size >= 1 && block_size <= largest, routine, name, " is ", block_size,
          "; it must be from 1 to ", largest);
  return static_cast<int>(block_size);
}

/// Checks that blocks of this size tile a matrix, and that Ordinal can number them.
template <std::integral Ordinal>
Shape checked_block_shape(const char* routine, Shape shape, Index block_size) {
  checked_count<Index>(routine, "rows", shape.rows);
  checked_count<Index>(routine, "cols", shape.cols);
  checked_block_size(routine, block_size);
  require(shape.rows % block_size == 0 && shape.cols % block_size == 0, routine, "the matrix is ",
          shape, ", which block size ", block_size, " does not divide");
  const Shape blocks{shape.rows / block_size, shape.cols / block_size};
  checked_count<Ordinal>(routine, "the number of block rows", blocks.rows);
  checked_count<Ordinal>(routine, "the number of block columns", blocks.cols);
  return blocks;
}

template <class Target, class View>
Target share_contiguous(const char* routine, const char* name, const View& view) {
  // An empty View may have any stride, and Kokkos would abort on converting it.
  if (view.extent(0) == 0) return Target();
  require(view.stride(0) == 1, routine, name, " has stride ", view.stride(0),
          "; copy it to a contiguous View first");
  return Target(view);
}

template <class MemorySpace, class View>
Kokkos::View<scalar_of<View>*, MemorySpace> copy_view_to(const View& view) {
  const Kokkos::View<scalar_of<View>*, MemorySpace> copy(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "tessera::copy_to"), view.extent(0));
  Kokkos::deep_copy(copy, view);
  return copy;
}

}  // namespace detail

/// A matrix of square blocks in block compressed sparse row form; block size 1 is CRS.
///
/// Block row i holds the blocks k in [row_offsets(i), row_offsets(i + 1)). Block k lies in block
/// column columns(k), and its values start at k * block_size * block_size. Like a View, the matrix
/// is a handle: copies share the arrays, and a kernel can capture one.
template <class Scalar, std::integral Ordinal = int, std::integral Offset = int,
          class MemorySpace = detail::DefaultMemorySpace>
class BsrMatrix {
 public:
  using value_type = Scalar;                                 ///< The scalar, const or not.
  using non_const_value_type = std::remove_const_t<Scalar>;  ///< The scalar without const.
  using ordinal_type = Ordinal;                              ///< Counts block rows and columns.
  using offset_type = Offset;                                ///< Counts blocks.
  using memory_space = typename MemorySpace::memory_space;   ///< Where the arrays lie.

  /// What row_offsets() returns.
  using row_offsets_type = Kokkos::View<const Offset*, memory_space>;
  using columns_type = Kokkos::View<const Ordinal*, memory_space>;  ///< What columns() returns.
  using values_type = Kokkos::View<Scalar*, memory_space>;          ///< What values() returns.

  /// The 0x0 matrix. It allocates its one row offset, so Kokkos must be initialized.
  BsrMatrix() : row_offsets_(Kokkos::View<Offset*, memory_space>("tessera::row_offsets", 1)) {}

  /// Shares the Views and reads none of their elements; `validate` checks those.
  /// Throws std::invalid_argument if a size is wrong or a View is strided.
  template <detail::SharesAs<const Offset, memory_space> RowOffsets,
            detail::SharesAs<const Ordinal, memory_space> Columns,
            detail::SharesAs<Scalar, memory_space> Values>
  BsrMatrix(std::int64_t block_rows, std::int64_t block_cols, std::int64_t block_size,
            const RowOffsets& row_offsets, const Columns& columns, const Values& values,
            BlockOrder block_order = BlockOrder::row_major)
      : row_offsets_(detail::share_contiguous<row_offsets_type>(name, "row_offsets", row_offsets)),
        columns_(detail::share_contiguous<columns_type>(name, "columns", columns)),
        values_(detail::share_contiguous<values_type>(name, "values", values)),
        block_rows_(detail::checked_count<Ordinal>(name, "block_rows", block_rows)),
        block_cols_(detail::checked_count<Ordinal>(name, "block_cols", block_cols)),
        block_size_(detail::checked_block_size(name, block_size)),
        block_order_(block_order) {
    check_extents();
  }

  /// A read-only handle to a writable matrix.
  template <std::same_as<non_const_value_type> Other>
    requires std::is_const_v<Scalar>
  KOKKOS_FUNCTION BsrMatrix(const BsrMatrix<Other, Ordinal, Offset, MemorySpace>& other)
      : row_offsets_(other.row_offsets()),
        columns_(other.columns()),
        values_(other.values()),
        block_rows_(other.block_rows()),
        block_cols_(other.block_cols()),
        block_size_(other.block_size()),
        block_order_(other.block_order()) {}

  /// The size in scalars.
  KOKKOS_FUNCTION std::int64_t rows() const { return in_scalars(block_rows_); }
  /// The columns, in scalars.
  KOKKOS_FUNCTION std::int64_t cols() const { return in_scalars(block_cols_); }

  /// The rows of blocks.
  KOKKOS_FUNCTION Ordinal block_rows() const { return block_rows_; }
  /// The columns of blocks.
  KOKKOS_FUNCTION Ordinal block_cols() const { return block_cols_; }
  /// The blocks that are stored.
  KOKKOS_FUNCTION Offset block_count() const { return static_cast<Offset>(columns_.extent(0)); }
  /// The rows of a block, and its columns.
  KOKKOS_FUNCTION int block_size() const { return block_size_; }
  /// How the values lie inside each block.
  KOKKOS_FUNCTION BlockOrder block_order() const { return block_order_; }

  /// Where each block row starts among the blocks, and where the last one ends.
  KOKKOS_FUNCTION const row_offsets_type& row_offsets() const { return row_offsets_; }
  /// The block column of each block.
  KOKKOS_FUNCTION const columns_type& columns() const { return columns_; }
  /// The values, block after block. A kernel may change them.
  KOKKOS_FUNCTION const values_type& values() const { return values_; }

 private:
  static constexpr const char* name = "BsrMatrix";

  KOKKOS_FUNCTION std::int64_t in_scalars(Ordinal blocks) const {
    return static_cast<std::int64_t>(blocks) * block_size_;
  }

  void check_extents() const {
    const auto offsets_needed = static_cast<std::size_t>(block_rows_) + 1;
    detail::require(row_offsets_.extent(0) == offsets_needed, name, "row_offsets has ",
                    row_offsets_.extent(0), " entries but ", block_rows_, " block rows need ",
                    offsets_needed);
    const std::size_t blocks = columns_.extent(0);
    detail::checked_count<Offset>(name, "the number of blocks", static_cast<std::int64_t>(blocks));
    if (blocks > 0 && (block_rows_ == 0 || block_cols_ == 0)) {
      detail::fail(name, "columns has ", blocks, " entries but the matrix is ",
                   detail::Shape{rows(), cols()});
    }
    const std::size_t values_needed = blocks * static_cast<std::size_t>(block_size_ * block_size_);
    detail::require(values_.extent(0) == values_needed, name, "values has ", values_.extent(0),
                    " entries but ", blocks, " blocks of ", detail::Shape{block_size_, block_size_},
                    " need ", values_needed);
  }

  row_offsets_type row_offsets_;
  columns_type columns_;
  values_type values_;
  Ordinal block_rows_ = 0;
  Ordinal block_cols_ = 0;
  int block_size_ = 1;
  BlockOrder block_order_ = BlockOrder::row_major;
};

/// Takes the types from the arguments.
template <class RowOffsets, class Columns, class Values>
BsrMatrix(std::int64_t, std::int64_t, std::int64_t, RowOffsets, Columns, Values,
          BlockOrder = BlockOrder::row_major)
    -> BsrMatrix<typename Values::value_type, scalar_of<Columns>, scalar_of<RowOffsets>,
                 typename Values::memory_space>;

namespace detail {

template <class T>
inline constexpr bool is_bsr_matrix = false;
template <class Value, class Ordinal, class Offset, class MemorySpace>
inline constexpr bool is_bsr_matrix<BsrMatrix<Value, Ordinal, Offset, MemorySpace>> = true;

/// The type of a new, writable matrix with the scalar and index types of Matrix.
template <class Matrix, class MemorySpace = typename Matrix::memory_space>
using NewMatrix = BsrMatrix<scalar_of<Matrix>, typename Matrix::ordinal_type,
                            typename Matrix::offset_type, typename MemorySpace::memory_space>;

}  // namespace detail

/// Any BsrMatrix.
template <class T>
concept BlockSparse = detail::is_bsr_matrix<std::remove_cv_t<T>>;

/// A writable copy of all three arrays in MemorySpace. Like Kokkos::deep_copy, it fences.
template <class MemorySpace, BlockSparse Matrix>
detail::NewMatrix<Matrix, MemorySpace> copy_to(const Matrix& matrix) {
  using Target = typename MemorySpace::memory_space;
  return {static_cast<std::int64_t>(matrix.block_rows()),
          static_cast<std::int64_t>(matrix.block_cols()),
          matrix.block_size(),
          detail::copy_view_to<Target>(matrix.row_offsets()),
          detail::copy_view_to<Target>(matrix.columns()),
          detail::copy_view_to<Target>(matrix.values()),
          matrix.block_order()};
}

}  // namespace tessera
