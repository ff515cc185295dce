#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "device/access.hpp"
#include "device/library.hpp"
#include "harness/array.hpp"
#include "tessera/core/enums.hpp"
#include "tessera/sparse/matrix/bsr_matrix.hpp"

/// Turns the benchmark's run-time descriptions into the types that Tessera takes.
namespace tessera::bench::library {

using device::Exec;

template <class Data>
using Strided = Kokkos::View<Data, Kokkos::LayoutStride, device::Memory, Kokkos::MemoryUnmanaged>;
template <class T>
using Flat = Kokkos::View<T*, device::Memory, Kokkos::MemoryUnmanaged>;

/// T is a Pack if the array is packed.
template <class T>
Strided<T***> batch_view(const Array& a) {
  return Strided<T***>(
      a.as<T>(), Kokkos::LayoutStride(a.packs(), a.batch_stride / a.lanes, a.rows,
                                      a.row_stride / a.lanes, a.cols, a.col_stride / a.lanes));
}

template <class T>
Strided<T**> matrix_view(const Array& a) {
  return Strided<T**>(a.as<T>(), Kokkos::LayoutStride(a.rows, a.row_stride, a.cols, a.col_stride));
}

/// A batch of single columns.
template <class T>
Strided<T**> columns_view(const Array& a) {
  return Strided<T**>(a.as<T>(),
                      Kokkos::LayoutStride(a.batch, a.batch_stride, a.rows, a.row_stride));
}

template <class T>
Flat<T> flat_view(const Array& a) {
  return Flat<T>(a.as<T>(), a.stored_scalars());
}

template <class T>
BsrMatrix<T> bsr_matrix(const SparseMatrix& a) {
  return BsrMatrix<T>(a.block_rows, a.block_cols, a.block_size(),
                      Flat<int>(a.row_offsets, a.block_rows + 1), Flat<int>(a.columns, a.blocks()),
                      flat_view<T>(a.values),
                      a.has_row_major_blocks() ? BlockOrder::row_major : BlockOrder::column_major);
}

inline Op to_op(Mode mode) {
  if (mode.transposes) return mode.conjugates ? Op::conjugate_transpose : Op::transpose;
  return mode.conjugates ? Op::conjugate : Op::none;
}

/// Returns visit(T{}) for the scalar T that `type` names.
template <class Visit>
std::invoke_result_t<Visit, double> for_scalar(ScalarType type, const Visit& visit) {
#ifdef TESSERA_ETI_FLOAT
  if (type == ScalarType::real_float) return visit(float{});
#endif
#ifdef TESSERA_ETI_COMPLEX_FLOAT
  if (type == ScalarType::complex_float) return visit(Kokkos::complex<float>{});
#endif
#ifdef TESSERA_ETI_COMPLEX_DOUBLE
  if (type == ScalarType::complex_double) return visit(Kokkos::complex<double>{});
#endif
  if (type == ScalarType::real_double) return visit(double{});
  throw MissingKernels(
      "this program was built without that scalar; the target tessera_bench_all has every scalar "
      "of TESSERA_ETI_SCALARS");
}

}  // namespace tessera::bench::library
