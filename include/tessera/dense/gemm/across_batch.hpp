#pragma once

#include "tessera/dense/gemm/problem.hpp"
#include "tessera/dense/gemm/tuning.hpp"
#include "tessera/exec/simd_groups.hpp"

/// GEMM, C = alpha A B + beta C, by SIMD across the batch (exec/simd_groups.hpp).
namespace tessera::detail::kernel {

/// Calls emit(i, j, sum over k < depth of a(i, k) * b(k, j)) for the Size x Size entries from
/// (row, col) on that lie inside `rows` x `cols`. Element is a scalar or a Pack.
template <class Element, int Size, class A, class B, class Emit>
KOKKOS_FORCEINLINE_FUNCTION void multiply_tile(Index row, Index col, Index rows, Index cols,
                                               Index depth, const A& a, const B& b,
                                               const Emit& emit) {
  Element sums[Size][Size] = {};
  for (Index k = 0; k < depth; ++k) {
    // Past an edge the last row or column is repeated, which keeps branches out of this loop.
    Element column[Size];
    TESSERA_UNROLL
    for (int r = 0; r < Size; ++r) column[r] = a(min(row + r, rows - 1), k);
    TESSERA_UNROLL
    for (int c = 0; c < Size; ++c) {
      const Element factor = b(k, min(col + c, cols - 1));
      TESSERA_UNROLL
      for (int r = 0; r < Size; ++r) sums[c][r] = multiply_add(column[r], factor, sums[c][r]);
    }
  }
  TESSERA_UNROLL
  for (int c = 0; c < Size; ++c) {
    TESSERA_UNROLL
    for (int r = 0; r < Size; ++r) {
      if (row + r < rows && col + c < cols) emit(row + r, col + c, sums[c][r]);
    }
  }
}

/// A CPU vector lane per matrix: for interleaved and packed batches, and any other strides.
template <class T>
struct AcrossBatchGemm {
  using P = Pack<T>;

  GemmProblem<T> problem;

  void operator()(Index begin, Index end) const {
    for (Index first = begin; first < end; first += P::size) {
      if (min(problem.m(), problem.n()) <= 2 || is_complex<T>) {
        multiply<2>(first);
      } else if constexpr (!is_complex<T>) {
        multiply<(arch::vector_registers > 16 ? 4 : 3)>(first);
      }
    }
  }

 private:
  template <int Size>
  void multiply(Index first) const {
    const BatchLanes<const T> a(problem.a, first);
    const BatchLanes<const T> b(problem.b, first);
    const BatchLanes<T> c(problem.c, first);
    const T alpha = problem.alpha;
    const T beta = problem.beta;
    for (Index col = 0; col < problem.n(); col += Size) {
      for (Index row = 0; row < problem.m(); row += Size) {
        multiply_tile<P, Size>(
            row, col, problem.m(), problem.n(), problem.k(),
            [&](Index i, Index k) { return conj_if(problem.conjugate_a, a.load(i, k)); },
            [&](Index k, Index j) { return conj_if(problem.conjugate_b, b.load(k, j)); },
            [&](Index i, Index j, const P& sum) {
              c.store(i, j, beta == T{} ? alpha * sum : alpha * sum + beta * c.load(i, j));
            });
      }
    }
  }
};

/// The same for an interleaved batch, whose entries may each lie on a page of their own. A group of
/// products is copied to a workspace, column-major, and multiplied there.
template <class T>
struct StagedGemm {
  using P = Pack<T>;

  GemmProblem<T> problem;
  Index b_place = problem.m() * problem.k();
  Index c_place = b_place + problem.k() * problem.n();
  Index entries = c_place + problem.m() * problem.n();

  bool pays() const {
    return problem.c.in_runs() && problem.c.count > P::size && problem.k() > 0 &&
           entries > arch::followed_streams;
  }
  SimdLayout<T> layout() const { return {problem.c.count, pack_spacing<P>(entries), run_packs<P>}; }

  void operator()(const SimdGroup<T>& group) const {
    const auto held = [&](const auto& batch, Index place) {
      return MatrixRef<P>{group.work + place, batch.rows, batch.cols, 1, batch.rows};
    };
    const auto staged = [&](const auto& batch, Index place) {
      return BatchRef<T>{{reinterpret_cast<T*>(group.work + place), batch.rows, batch.cols, P::size,
                          batch.rows * P::size},
                         group.packs * P::size,
                         group.spacing * P::size,
                         std::countr_zero(unsigned{P::size})};
    };
    group.template copy<false>(problem.a, held(problem.a, 0));
    group.template copy<false>(problem.b, held(problem.b, b_place));
    if (problem.beta != T{})
      group.template copy<false>(problem.c.all_const(), held(problem.c, c_place));
    GemmProblem<T> packed = problem;
    packed.a = staged(problem.a, 0).all_const();
    packed.b = staged(problem.b, b_place).all_const();
    packed.c = staged(problem.c, c_place);
    AcrossBatchGemm<T>{packed}(0, packed.c.count);
    group.template copy<true>(problem.c, held(problem.c, c_place));
  }
};

}  // namespace tessera::detail::kernel
