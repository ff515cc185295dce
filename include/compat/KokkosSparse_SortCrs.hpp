#pragma once

#include "KokkosSparse_BsrMatrix.hpp"
#include "KokkosSparse_CrsMatrix.hpp"
#include "KokkosSparse_Utils.hpp"
#include "tessera/sparse/matrix/transposed.hpp"
#include "tessera_compat/sort_rows.hpp"

namespace KokkosSparse {

// The CRS forms sort each row in place, keep repeated columns, and do not wait. The number of
// columns is a hint that they have no use for.

template <tessera::ExecutionSpace Exec, tessera::ViewOfRank<1> RowMap,
          tessera::ViewOfRank<1> Entries, tessera::ViewOfRank<1> Values>
void sort_crs_matrix(const Exec& exec, const RowMap& row_map, const Entries& entries,
                     const Values& values, std::int64_t /*columns*/ = 0) {
  tessera::detail::compat::sort_rows(exec, row_map, entries, values);
}

template <class Exec = void, tessera::ViewOfRank<1> RowMap, tessera::ViewOfRank<1> Entries,
          tessera::ViewOfRank<1> Values>
void sort_crs_matrix(const RowMap& row_map, const Entries& entries, const Values& values,
                     std::int64_t /*columns*/ = 0) {
  using namespace tessera::detail::compat;
  sort_rows(SpaceOr<Exec, Entries>(), row_map, entries, values);
}

template <tessera::ExecutionSpace Exec, class Crs>
void sort_crs_matrix(const Exec& exec, const Crs& A) {
  tessera::detail::compat::sort_rows(exec, A.graph.row_map, A.graph.entries, A.values);
}

template <class Crs>
void sort_crs_matrix(const Crs& A) {
  KokkosSparse::sort_crs_matrix(typename Crs::execution_space(), A);
}

template <tessera::ExecutionSpace Exec, tessera::ViewOfRank<1> RowMap,
          tessera::ViewOfRank<1> Entries>
void sort_crs_graph(const Exec& exec, const RowMap& row_map, const Entries& entries,
                    std::int64_t /*columns*/ = 0) {
  tessera::detail::compat::sort_rows(exec, row_map, entries, nullptr);
}

template <class Exec = void, tessera::ViewOfRank<1> RowMap, tessera::ViewOfRank<1> Entries>
void sort_crs_graph(const RowMap& row_map, const Entries& entries, std::int64_t /*columns*/ = 0) {
  KokkosSparse::sort_crs_graph(tessera::detail::compat::SpaceOr<Exec, Entries>(), row_map, entries);
}

template <tessera::ExecutionSpace Exec, class Graph>
auto sort_crs_graph(const Exec& exec, const Graph& graph, std::int64_t /*columns*/ = 0)
    -> decltype(void(graph.row_map)) {
  KokkosSparse::sort_crs_graph(exec, graph.row_map, graph.entries);
}

template <class Graph>
auto sort_crs_graph(const Graph& graph, std::int64_t /*columns*/ = 0)
    -> decltype(void(graph.row_map)) {
  KokkosSparse::sort_crs_graph(graph.row_map, graph.entries);
}

/// Sorts each block row in place. Waits for exec.
template <tessera::ExecutionSpace Exec, class Bsr>
void sort_bsr_matrix(const Exec& exec, const Bsr& A) {
  tessera::detail::compat::with_runtime_errors([&] {
    const auto native = tessera::from_kokkos_kernels(A);
    // Unlike tessera::sorted, this keeps repeated blocks apart, so the result fits the arrays.
    const auto in_order = tessera::transposed(exec, tessera::transposed(exec, native));
    Kokkos::deep_copy(exec, A.graph.entries, in_order.columns());
    Kokkos::deep_copy(exec, native.values(), in_order.values());
    exec.fence("tessera::sort_bsr_matrix");
  });
}

template <class Bsr>
void sort_bsr_matrix(const Bsr& A) {
  KokkosSparse::sort_bsr_matrix(typename Bsr::execution_space(), A);
}

}  // namespace KokkosSparse
