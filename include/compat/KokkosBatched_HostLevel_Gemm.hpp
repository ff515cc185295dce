#pragma once

#include "KokkosBatched_Gemm_Decl.hpp"
#include "KokkosBatched_HostLevel_Gemm_Handle.hpp"
#include "tessera/gemm.hpp"
#include "tessera_compat/dense.hpp"
#include "tessera_compat/errors.hpp"

namespace tessera::detail::compat {

/// A View or DynRankView of rank 3 as (batch, row, column).
template <OneOf<KokkosBatched::BatchLayout::Left, KokkosBatched::BatchLayout::Right> BatchDim,
          class View>
auto batch_first(const char* name, const View& view) {
  if constexpr (Kokkos::is_view_v<View>) {
    static_assert(View::rank == 3, "BatchedGemm takes Views of rank 3");
  } else if (view.rank() != 3) {
    refuse("batched::gemm", name, " has rank ", view.rank(), "; it must be 3");
  }
  Kokkos::LayoutStride layout;
  for (int axis = 0; axis < 3; ++axis) {
    const int from =
        std::same_as<BatchDim, KokkosBatched::BatchLayout::Left> ? axis : (axis + 2) % 3;
    layout.dimension[axis] = view.extent(from);
    layout.stride[axis] = view.stride(from);
  }
  using Element = element_of<View>;
  return Kokkos::View<Element***, Kokkos::LayoutStride, typename View::memory_space,
                      Kokkos::MemoryUnmanaged>(static_cast<Element*>(view.data()), layout);
}

inline Backend backend_of(const KokkosBatched::BatchedKernelHandle& handle) {
  using namespace KokkosBatched;
  const int algorithm = handle.get_kernel_algo_type();
  if (algorithm < 0 || algorithm >= GemmKokkosBatchedAlgos::N) {
    refuse("batched::gemm", "the handle's algorithm is ", algorithm, ", which names none");
  }
  if (algorithm == BaseTplAlgos::ARMPL || algorithm == GemmTplAlgos::MAGMA) {
    refuse("batched::gemm", "there is no back end for ", handle.get_kernel_algo_type_str());
  }
  if (algorithm == BaseTplAlgos::MKL) return Backend::mkl;
  if (algorithm == GemmTplAlgos::CUBLAS) return Backend::cublas;
  return algorithm < BaseHeuristicAlgos::N ? Backend::automatic : Backend::native;
}

}  // namespace tessera::detail::compat

namespace KokkosBatched {

/// Queues the products on the default instance of C's execution space.
template <class TransA, class TransB, class BatchDim, class Handle, class Scalar, class AView,
          class BView, class CView>
int BatchedGemm(Handle* handle, Scalar alpha, const AView& A, const BView& B, Scalar beta,
                const CView& C) {
  using namespace tessera::detail::compat;
  using T = tessera::detail::lane_t<element_of<CView>>;
  with_runtime_errors([&] {
    tessera::batched::gemm(typename CView::execution_space(), op_of<TransA>, op_of<TransB>,
                           static_cast<T>(alpha), batch_first<BatchDim>("A", A),
                           batch_first<BatchDim>("B", B), static_cast<T>(beta),
                           batch_first<BatchDim>("C", C), {.backend = backend_of(*handle)});
  });
  return 0;
}

}  // namespace KokkosBatched
