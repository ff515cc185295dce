#pragma once

#include "KokkosBlas1_scal.hpp"
#include "KokkosSparse_spmv_handle.hpp"

namespace tessera::detail::compat {

template <class Matrix>
concept SparseMatrix =
    KokkosSparse::is_crs_matrix_v<Matrix> || KokkosSparse::Experimental::is_bsr_matrix_v<Matrix>;

inline Op op_of_mode(const char* mode) {
  switch (mode[0]) {
    case 'N':
      return Op::none;
    case 'T':
      return Op::transpose;
    case 'C':
      return Op::conjugate;
    case 'H':
      return Op::conjugate_transpose;
    default:
      refuse("spmv", "mode is \"", mode, "\"; it must start with N, T, C or H");
  }
}

/// The View itself if it holds T, else a converted copy.
template <class T, class Exec, class View>
auto with_scalar(const Exec& exec, const View& view) {
  if constexpr (Holds<View, T>) {
    return view;
  } else {
    const auto setup = Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "tessera::converted");
    Kokkos::View<std::conditional_t<View::rank == 1, T*, T**>, typename View::memory_space> copy;
    if constexpr (View::rank == 1) {
      copy = decltype(copy)(setup, view.extent(0));
    } else {
      copy = decltype(copy)(setup, view.extent(0), view.extent(1));
    }
    Kokkos::deep_copy(exec, copy, view);
    return copy;
  }
}

/// Tessera's kernels mix fewer types than Kokkos Kernels', so other inputs are converted to y's.
template <class Exec, class Native, class XView, class YView>
void mixed_spmv(const Exec& exec, Op op, scalar_of<YView> alpha, const Native& A, const XView& x,
                scalar_of<YView> beta, const YView& y, const SpmvOptions& options) {
  using T = scalar_of<YView>;
  using Value = std::conditional_t<MultipliesInto<scalar_of<Native>, T>, scalar_of<Native>, T>;
  const auto values = with_scalar<Value>(exec, A.values());
  const auto input = with_scalar<T>(exec, x);
  tessera::spmv(exec, op, alpha,
                BsrMatrix(A.block_rows(), A.block_cols(), A.block_size(), A.row_offsets(),
                          A.columns(), values),
                input, beta, y, options);
  if (!Holds<Native, Value> || !Holds<XView, T>) exec.fence("tessera::spmv: converted inputs");
}

}  // namespace tessera::detail::compat

namespace KokkosSparse {

template <tessera::ExecutionSpace Exec, class Alpha, tessera::detail::compat::SparseMatrix Matrix,
          class XView, class Beta, class YView>
void spmv(const Exec& exec, const char mode[], const Alpha& alpha, const Matrix& A, const XView& x,
          const Beta& beta, const YView& y) {
  namespace compat = tessera::detail::compat;
  using T = tessera::scalar_of<YView>;
  compat::with_runtime_errors([&] {
    compat::mixed_spmv(exec, compat::op_of_mode(mode), static_cast<T>(alpha),
                       tessera::from_kokkos_kernels(A), x, static_cast<T>(beta), y, {});
  });
}

template <tessera::ExecutionSpace Exec, class... Types, class Alpha, class Matrix, class XView,
          class Beta, class YView>
void spmv(const Exec& exec, SPMVHandle<Types...>* handle, const char mode[], const Alpha& alpha,
          const Matrix& A, const XView& x, const Beta& beta, const YView& y) {
  namespace compat = tessera::detail::compat;
  using T = tessera::scalar_of<YView>;
  const SPMVAlgorithm algorithm = handle->get_algorithm();
  const tessera::SpmvOptions options{
      .backend = is_spmv_algorithm_native(algorithm) ? tessera::Backend::native
                                                     : tessera::Backend::automatic,
      .allow_half = algorithm == SPMV_BSR_TC &&
                    handle->bsr_tc_precision == Experimental::Bsr_TC_Precision::Mixed};
  compat::with_runtime_errors([&] {
    const tessera::Op op = compat::op_of_mode(mode);
    const auto native = tessera::from_kokkos_kernels(A);
    if constexpr (tessera::detail::SpmvVectors<XView, YView, Exec, Matrix>) {
      if (algorithm != SPMV_FAST_SETUP) {
        return handle->impl_plans.plan_for(exec, op, native, options)
            .apply(static_cast<T>(alpha), x, static_cast<T>(beta), y);
      }
    }
    compat::mixed_spmv(exec, op, static_cast<T>(alpha), native, x, static_cast<T>(beta), y,
                       options);
  });
}

template <class Alpha, tessera::detail::compat::SparseMatrix Matrix, class XView, class Beta,
          class YView>
void spmv(const char mode[], const Alpha& alpha, const Matrix& A, const XView& x, const Beta& beta,
          const YView& y) {
  KokkosSparse::spmv(typename Matrix::execution_space(), mode, alpha, A, x, beta, y);
}

template <class... Types, class Alpha, class Matrix, class XView, class Beta, class YView>
void spmv(SPMVHandle<Types...>* handle, const char mode[], const Alpha& alpha, const Matrix& A,
          const XView& x, const Beta& beta, const YView& y) {
  KokkosSparse::spmv(typename SPMVHandle<Types...>::ExecutionSpaceType(), handle, mode, alpha, A, x,
                     beta, y);
}

}  // namespace KokkosSparse
