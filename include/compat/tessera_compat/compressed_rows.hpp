#pragma once

#include <string>

#include "KokkosSparse_StaticCrsGraph.hpp"
#include "Kokkos_ArithTraits.hpp"
#include "tessera/core/index.hpp"
#include "tessera/sparse/matrix/from_kokkos_kernels.hpp"
#include "tessera_compat/errors.hpp"

namespace tessera::detail::compat {

template <class T>
using HostArray = Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// A new rank-1 View with the elements of another, in any memory space and of any type.
template <class Target, class Source>
Target copied(const std::string& label, const Source& source) {
  const Kokkos::View<scalar_of<Target>*, typename Target::memory_space> copy(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, label), source.extent(0));
  if constexpr (std::same_as<scalar_of<Target>, scalar_of<Source>>) {
    Kokkos::deep_copy(copy, source);
  } else {
    Kokkos::deep_copy(copy, copied<Kokkos::View<scalar_of<Source>*, typename Target::memory_space>>(
                                label, source));
  }
  return copy;
}

/// What CrsMatrix and BsrMatrix have in common. Rows and columns count blocks.
template <class Scalar, class Ordinal, class Device, class MemoryTraits, class SizeType>
class CompressedRows {
  static_assert(std::is_signed_v<Ordinal>, "the ordinal type of a sparse matrix must be signed");

 public:
  using execution_space = typename Device::execution_space;
  using memory_space = typename Device::memory_space;
  using device_type = Kokkos::Device<execution_space, memory_space>;
  using memory_traits = MemoryTraits;
  using value_type = Scalar;
  using ordinal_type = Ordinal;
  using size_type = SizeType;
  using const_value_type = const Scalar;
  using const_ordinal_type = const Ordinal;
  using const_size_type = const SizeType;
  using non_const_value_type = std::remove_const_t<Scalar>;
  using non_const_ordinal_type = std::remove_const_t<Ordinal>;
  using non_const_size_type = std::remove_const_t<SizeType>;
  using staticcrsgraph_type = KokkosSparse::StaticCrsGraph<Ordinal, KokkosKernels::default_layout,
                                                           device_type, MemoryTraits, SizeType>;
  using StaticCrsGraphType = staticcrsgraph_type;
  using index_type = typename staticcrsgraph_type::entries_type;
  using row_map_type = typename staticcrsgraph_type::row_map_type;
  using values_type = Kokkos::View<Scalar*, Kokkos::LayoutRight, device_type,
                                   typename staticcrsgraph_type::memory_traits>;
  using host_mirror_space = typename values_type::host_mirror_space;

  staticcrsgraph_type graph;
  values_type values;

  KOKKOS_FUNCTION non_const_ordinal_type numRows() const {
    return static_cast<non_const_ordinal_type>(graph.numRows());
  }
  KOKKOS_FUNCTION non_const_ordinal_type numCols() const { return cols_; }
  KOKKOS_FUNCTION non_const_ordinal_type blockDim() const { return block_size_; }
  KOKKOS_FUNCTION non_const_ordinal_type numPointRows() const { return numRows() * block_size_; }
  KOKKOS_FUNCTION non_const_ordinal_type numPointCols() const { return cols_ * block_size_; }
  KOKKOS_FUNCTION non_const_size_type nnz() const {
    return static_cast<non_const_size_type>(graph.entries.extent(0));
  }

 protected:
  CompressedRows() = default;

  KOKKOS_FUNCTION CompressedRows(const staticcrsgraph_type& structure, const values_type& entries,
                                 non_const_ordinal_type cols, non_const_ordinal_type block_size)
      : graph(structure), values(entries), cols_(cols), block_size_(block_size) {}

  /// Shares the arrays of any such matrix.
  template <class... Other>
  KOKKOS_FUNCTION explicit CompressedRows(const CompressedRows<Other...>& other)
      : CompressedRows(other.graph, other.values, other.numCols(), other.blockDim()) {}

  static values_type zeroed_values(const std::string& label, std::size_t count) {
    return Kokkos::View<non_const_value_type*, memory_space>(label, count);
  }

  template <class Entries, class RowMap>
  static staticcrsgraph_type checked_graph(const char* routine, Index rows, const RowMap& row_map,
                                           const Entries& entries) {
    const staticcrsgraph_type structure(entries, row_map);
    if (rows != static_cast<Index>(structure.numRows())) {
      fail(routine, "the matrix has ", rows, " rows but row_map has ", row_map.extent(0),
           " entries");
    }
    return structure;
  }

 private:
  non_const_ordinal_type cols_ = 0;
  non_const_ordinal_type block_size_ = 1;
};

/// A CrsMatrix or BsrMatrix with the contents of a new tessera::BsrMatrix.
template <class Matrix, class Native>
Matrix adopted(const char* routine, const Native& native) {
  using Graph = typename Matrix::staticcrsgraph_type;
  using Ordinal = typename Matrix::non_const_ordinal_type;
  const auto cols = checked_count<Ordinal>(routine, "the number of columns", native.block_cols());
  checked_count<typename Matrix::non_const_size_type>(routine, "the number of blocks",
                                                      native.block_count());
  const Graph graph(copied<typename Graph::entries_type>("entries", native.columns()),
                    copied<typename Graph::row_map_type>("row_map", native.row_offsets()));
  typename Matrix::values_type values;
  if constexpr (SharesAs<typename Native::values_type, typename Matrix::value_type,
                         typename Matrix::memory_space>) {
    values = native.values();
  } else {
    values = copied<typename Matrix::values_type>("values", native.values());
  }
  if constexpr (requires { typename Matrix::block_type; }) {
    return Matrix(routine, cols, values, graph, native.block_size());
  } else {
    return Matrix(routine, cols, values, graph);
  }
}

/// Calls convert(exec, A as a tessera::BsrMatrix), and returns its result as a Target.
template <class Target, class Matrix, class Convert>
Target converted(const char* routine, const Matrix& A, const Convert& convert) {
  return with_runtime_errors([&] {
    const typename Matrix::execution_space exec;
    const auto result = convert(exec, tessera::from_kokkos_kernels(A));
    exec.fence(routine);
    return adopted<Target>(routine, result);
  });
}

}  // namespace tessera::detail::compat
