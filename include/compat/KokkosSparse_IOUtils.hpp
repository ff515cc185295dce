#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <string_view>
#include <vector>

#include "KokkosSparse_CrsMatrix.hpp"
#include "tessera/sparse/matrix_market.hpp"

namespace tessera::detail::compat {

inline void require_matrix_market(const char* routine, std::string_view path) {
  if (!path.ends_with(".mtx") && !path.ends_with(".mm")) {
    refuse(routine, path,
           " is not named .mtx or .mm. Harwell-Boeing and Kokkos Kernels' binary files are not "
           "supported: convert to Matrix Market");
  }
}

/// A file's entries by row and column. Unlike read_matrix_market, this keeps duplicates apart.
template <class Ordinal, class Offset, class Value>
struct SortedEntries {
  Ordinal rows;
  Ordinal cols;
  std::vector<Offset> offsets;
  std::vector<Ordinal> columns;
  std::vector<Value> values;

  SortedEntries(const char* routine, const char* path, bool symmetrize, bool remove_diagonal,
                bool transpose) {
    mtx::Reader reader(routine, path);
    reader.require_field_fits<Value>();
    const Shape shape = mtx::shape_in_blocks<Ordinal>(reader, 1);
    if (symmetrize && shape.rows != shape.cols)
      reader.reject_sizes("a ", shape, " matrix cannot be made symmetric");
    rows = static_cast<Ordinal>(transpose ? shape.cols : shape.rows);
    cols = static_cast<Ordinal>(transpose ? shape.rows : shape.cols);
    mtx::within_memory(reader, [&] {
      std::vector<Entry> entries;
      reader.read_entries<Value>([&](Index row, Index col, Value value) {
        if (remove_diagonal && row == col) return;
        if (transpose) std::swap(row, col);
        entries.push_back(
            {static_cast<Ordinal>(row), static_cast<Ordinal>(col), std::ssize(entries), value});
      });
      const Index given = std::ssize(entries);
      for (Index k = 0; symmetrize && k < given; ++k) {
        entries.push_back({entries[k].col, entries[k].row, given + k, entries[k].value});
      }
      store(routine, std::move(entries), symmetrize);
    });
  }

 private:
  struct Entry {
    Ordinal row;
    Ordinal col;
    Index turn;
    Value value;
  };

  void store(const char* routine, std::vector<Entry> entries, bool first_only) {
    std::ranges::sort(entries, {}, [](const Entry& entry) {
      return std::tuple(entry.row, entry.col, entry.turn);
    });
    if (first_only) {
      const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.col); };
      entries.erase(std::ranges::unique(entries, {}, place).begin(), entries.end());
    }
    checked_count<Offset>(routine, "the number of entries", std::ssize(entries));
    offsets.resize(static_cast<std::size_t>(rows) + 1);
    for (const Entry& entry : entries) {
      ++offsets[entry.row + 1];
      columns.push_back(entry.col);
      values.push_back(entry.value);
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  }
};

template <class T>
std::unique_ptr<T[]> new_array(const std::vector<T>& items) {
  auto array = std::make_unique<T[]>(items.size());
  std::ranges::copy(items, array.get());
  return array;
}

template <class View, class T>
View new_view(const char* label, const std::vector<T>& items) {
  return copied<View>(label, HostArray<T>(items.data(), items.size()));
}

}  // namespace tessera::detail::compat

namespace KokkosSparse::Impl {

/// The caller runs delete[] on the three arrays.
template <class Ordinal, class Offset, class Scalar>
int read_mtx(const char* path, Ordinal* rows, Ordinal* cols, Offset* count, Offset** row_offsets,
             Ordinal** columns, Scalar** values, bool symmetrize = false,
             bool remove_diagonal = true, bool transpose = false) {
  namespace compat = tessera::detail::compat;
  const compat::SortedEntries<Ordinal, Offset, Scalar> file("read_mtx", path, symmetrize,
                                                            remove_diagonal, transpose);
  auto new_offsets = compat::new_array(file.offsets);
  auto new_columns = compat::new_array(file.columns);
  *values = compat::new_array(file.values).release();
  *columns = new_columns.release();
  *row_offsets = new_offsets.release();
  *rows = file.rows;
  *cols = file.cols;
  *count = file.offsets.back();
  return 0;
}

template <class Ordinal, class Offset, class Scalar>
int read_mtx(const char* path, Ordinal* rows, Offset* count, Offset** row_offsets,
             Ordinal** columns, Scalar** values, bool symmetrize = false,
             bool remove_diagonal = true, bool transpose = false) {
  Ordinal cols = 0;
  return Impl::read_mtx(path, rows, &cols, count, row_offsets, columns, values, symmetrize,
                        remove_diagonal, transpose);
}

template <class Crs>
Crs read_kokkos_crst_matrix(const char* path) {
  namespace compat = tessera::detail::compat;
  constexpr const char* routine = "read_kokkos_crst_matrix";
  compat::require_matrix_market(routine, path);
  const compat::SortedEntries<typename Crs::non_const_ordinal_type,
                              typename Crs::non_const_size_type, typename Crs::non_const_value_type>
      file(routine, path, false, false, false);
  return Crs(path, file.cols, compat::new_view<typename Crs::values_type>("values", file.values),
             {compat::new_view<typename Crs::index_type>("entries", file.columns),
              compat::new_view<typename Crs::row_map_type>("row_map", file.offsets)});
}

template <class Crs>
void write_kokkos_crst_matrix(const Crs& crs, const char* path) {
  namespace compat = tessera::detail::compat;
  compat::require_matrix_market("write_kokkos_crst_matrix", path);
  compat::with_runtime_errors(
      [&] { tessera::write_matrix_market(path, tessera::from_kokkos_kernels(crs)); });
}

}  // namespace KokkosSparse::Impl
