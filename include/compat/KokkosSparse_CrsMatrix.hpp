#pragma once

#include "KokkosSparse_findRelOffset.hpp"
#include "tessera_compat/compressed_rows.hpp"

namespace KokkosSparse {

inline constexpr char NoTranspose[] = "N";
inline constexpr char Transpose[] = "T";
inline constexpr char Conjugate[] = "C";
inline constexpr char ConjugateTranspose[] = "H";

template <class Matrix, class Value = typename Matrix::value_type,
          class Ordinal = typename Matrix::ordinal_type>
struct SparseRowView {
  using value_type = Value;
  using ordinal_type = Ordinal;

  Value* values;
  Ordinal* columns;
  std::remove_const_t<Ordinal> length;

  KOKKOS_FUNCTION Value& value(std::int64_t k) const { return values[k]; }
  KOKKOS_FUNCTION Ordinal& colidx(std::int64_t k) const { return columns[k]; }
};

template <class Matrix>
using SparseRowViewConst =
    SparseRowView<Matrix, const typename Matrix::value_type, const typename Matrix::ordinal_type>;

template <class Scalar, class Ordinal, class Device, class MemoryTraits = void,
          class SizeType = KokkosKernels::default_size_type>
class CrsMatrix : public tessera::detail::compat::CompressedRows<Scalar, Ordinal, Device,
                                                                 MemoryTraits, SizeType> {
  using Base =
      tessera::detail::compat::CompressedRows<Scalar, Ordinal, Device, MemoryTraits, SizeType>;
  using Graph = typename Base::staticcrsgraph_type;
  using Values = typename Base::values_type;
  using Count = std::remove_const_t<Ordinal>;

 public:
  using HostMirror =
      CrsMatrix<Scalar, Ordinal, typename Base::host_mirror_space, MemoryTraits, SizeType>;
  using host_mirror_type = HostMirror;
  using const_type = CrsMatrix<const Scalar, Ordinal, Device, MemoryTraits, SizeType>;

  CrsMatrix() = default;

  template <class... Other>
  KOKKOS_FUNCTION CrsMatrix(const CrsMatrix<Other...>& other) : Base(other) {}

  CrsMatrix(const std::string& /*label*/, Count cols, const Values& entries, const Graph& structure)
      : Base(structure, entries, cols, 1) {}

  CrsMatrix(const std::string& label, const Graph& structure, Count cols)
      : Base(structure, Base::zeroed_values(label, structure.entries.extent(0)), cols, 1) {}

  CrsMatrix(const std::string& /*label*/, Count rows, Count cols, std::int64_t count,
            const Values& entries, const typename Base::row_map_type& row_map,
            const typename Base::index_type& columns)
      : Base(Base::checked_graph("CrsMatrix", rows, row_map, columns), entries, cols, 1) {
    if (count != static_cast<std::int64_t>(columns.extent(0))) {
      tessera::detail::fail("CrsMatrix", "nnz is ", count, " but there are ", columns.extent(0),
                            " column indices");
    }
  }

  /// A deep copy, from any memory space.
  template <class... Other>
  CrsMatrix(const std::string& label, const CrsMatrix<Other...>& other)
      : CrsMatrix(Copy{}, label, other.numCols(), other.values, other.graph.row_map,
                  other.graph.entries) {}

  /// Copies CSR arrays from the host.
  CrsMatrix(const std::string& label, Count rows, Count cols, std::int64_t count,
            const Scalar* entries, const Ordinal* row_offsets, const Ordinal* columns)
      : CrsMatrix(Copy{}, label, cols, on_host(entries, count),
                  on_host(row_offsets, std::int64_t{rows} + 1), on_host(columns, count)) {}

  KOKKOS_FUNCTION SparseRowView<CrsMatrix> row(Count i) const {
    return row_as<SparseRowView<CrsMatrix>>(i);
  }
  KOKKOS_FUNCTION SparseRowViewConst<CrsMatrix> rowConst(Count i) const {
    return row_as<SparseRowViewConst<CrsMatrix>>(i);
  }

  /// These two skip the columns that the row lacks, and return how many it has.
  KOKKOS_FUNCTION Count sumIntoValues(Count i, const Count* columns, Count count,
                                      const Scalar* terms, bool is_sorted = false,
                                      bool force_atomic = false) const {
    return for_each_found(i, columns, count, is_sorted, [&](auto& entry, Count k) {
      force_atomic ? Kokkos::atomic_add(&entry, terms[k]) : void(entry += terms[k]);
    });
  }
  KOKKOS_FUNCTION Count replaceValues(Count i, const Count* columns, Count count,
                                      const Scalar* given, bool is_sorted = false,
                                      bool force_atomic = false) const {
    return for_each_found(i, columns, count, is_sorted, [&](auto& entry, Count k) {
      force_atomic ? Kokkos::atomic_store(&entry, given[k]) : void(entry = given[k]);
    });
  }

 private:
  struct Copy {};

  template <class Visit>
  KOKKOS_FUNCTION Count for_each_found(Count i, const Count* columns, Count count, bool is_sorted,
                                       const Visit& visit) const {
    const auto stored = row(i);
    Count found = 0;
    for (Count k = 0, hint = 0; k < count; ++k) {
      const Count place = findRelOffset(stored.columns, stored.length, columns[k], hint, is_sorted);
      if (place == stored.length) continue;
      visit(stored.value(place), k);
      hint = place + 1;
      ++found;
    }
    return found;
  }

  template <class Entries, class RowMap, class Columns>
  CrsMatrix(Copy, const std::string& label, Count cols, const Entries& entries,
            const RowMap& row_map, const Columns& columns)
      : Base({tessera::detail::compat::copied<typename Base::index_type>(label, columns),
              tessera::detail::compat::copied<typename Base::row_map_type>(label, row_map)},
             tessera::detail::compat::copied<Values>(label, entries), cols, 1) {}

  template <class T>
  static tessera::detail::compat::HostArray<T> on_host(const T* data, std::int64_t count) {
    return tessera::detail::compat::HostArray<T>(
        data, tessera::detail::checked_count<std::size_t>("CrsMatrix", "a size", count));
  }

  template <class Row>
  KOKKOS_FUNCTION Row row_as(Count i) const {
    const auto start = this->graph.row_map(i);
    return {this->values.data() + start, this->graph.entries.data() + start,
            static_cast<Count>(this->graph.row_map(i + 1) - start)};
  }
};

template <class T>
struct is_crs_matrix : std::false_type {};
template <class... Parameters>
struct is_crs_matrix<CrsMatrix<Parameters...>> : std::true_type {};
template <class T>
struct is_crs_matrix<const T> : is_crs_matrix<T> {};
template <class T>
inline constexpr bool is_crs_matrix_v = is_crs_matrix<T>::value;

}  // namespace KokkosSparse
