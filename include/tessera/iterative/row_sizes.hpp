#pragma once

#include "tessera/arch/element.hpp"
#include "tessera/iterative/problem.hpp"
#include "tessera/sparse/matrix/validate.hpp"

/// The size of each row of an operator, which is the unit of its equation.
namespace tessera::detail::kernel {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void record_size(const RowSizes<T>& sizes, Index row, int bits) {
  sizes.of_row[row] = from_leading_bits<real_t<T>>(bits);
  // A stale bound costs only an atomic too many.
  if (bits > Kokkos::atomic_load(&sizes.range->most)) Kokkos::atomic_max(&sizes.range->most, bits);
  if (bits > 0 && bits < Kokkos::atomic_load(&sizes.range->least))
    Kokkos::atomic_min(&sizes.range->least, bits);
}

/// Finds the largest entry of each row of a matrix. It checks the indices on the way, which spares
/// a solve the allocations and waits of `validate`.
template <class Value, class T, class Ordinal, class Offset>
struct ScanRows {
  BsrRef<Value, Ordinal, Offset> a;
  RowSizes<T> sizes;

  KOKKOS_FUNCTION void operator()(Index row) const {
    const Index block_row = index_quotient(row, a.block_size);
    const auto i = static_cast<int>(row - block_row * a.block_size);
    const auto begin = static_cast<Index>(a.row_offsets[block_row]);
    const auto end = static_cast<Index>(a.row_offsets[block_row + 1]);
    const bool in_range = begin >= 0 && begin <= end && end <= a.block_count;
    bool valid = in_range && (block_row > 0 || begin == 0) &&
                 (block_row + 1 < a.block_rows || end == a.block_count);
    int bits = 0;
    for (Index k = begin; in_range && k < end; ++k) {
      if (i == 0) valid &= !IndexOutOfRange<Ordinal>{a.columns, a.block_cols}(k);
      const Value* const entries = a.block(k) + i * a.row_stride();
      for (int j = 0; j < a.block_size; ++j)
        bits = greater(bits, size_bits(static_cast<T>(entries[j * a.col_stride()])));
    }
    record_size(sizes, row, bits);
    if (!valid) Kokkos::atomic_store(&sizes.range->bad_indices, 1);
  }
};

struct NativeRowSizes {
  template <class Exec, class Value, class T, class Ordinal, class Offset>
  static void run(const Exec& exec, const RowSizesProblem<Value, T, Ordinal, Offset>& problem,
                  const Options& /*options*/) {
    const auto& [routine, a, sizes, found] = problem;
    for_each_index(exec, "tessera::krylov::row_sizes", a.shape().rows,
                   ScanRows<Value, T, Ordinal, Offset>{a, sizes});
    fetch_elements(exec, sizes.range, 1, &found);
    if (found.bad_indices != 0) require_valid_structure(routine, exec, a);
  }
};

/// Takes in an operator's product with a random vector, whose entries are about as large as the
/// rows unless their terms happen to cancel.
template <class T>
struct ProbeRows {
  const T* product;
  RowSizes<T> sizes;
  bool is_first;

  KOKKOS_FUNCTION void operator()(Index row) const {
    record_size(sizes, row,
                greater(size_bits(product[row]), is_first ? 0 : size_bits(sizes.of_row[row])));
  }
};

}  // namespace tessera::detail::kernel
