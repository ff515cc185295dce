#pragma once

#include "tessera/banded/lu/in_thread.hpp"
#include "tessera/banded/lu/problem.hpp"
#include "tessera/exec/simd_groups.hpp"

namespace tessera::detail::kernel {

/// The sliding window (window.hpp) on a CPU, with SIMD across the batch. A step waits for the
/// division of the one before it, so a Pack of matrices takes little longer than a single one. The
/// workspace has the band, the swaps and b.
template <class T, class Pivot>
class PackedBands {
  using P = Pack<T>;

 public:
  static constexpr int lanes = P::size;

  explicit PackedBands(const GbtrfProblem<T, Pivot>& problem) : problem_(problem) {}

  SimdLayout<T> layout() const {
    return {problem_.count(), pack_spacing<P>(b_start_ + n_ * problem_.b.cols),
            bands_.in_runs() ? run_packs<P> : 1};
  }

  template <int Width>
  void run(const SimdGroup<T>& group) const {
    group.template copy<false>(bands_, band_in(group.work));
    group.template copy<false>(problem_.b, b_in(group.work));
    for (Index pack = 0; pack < group.packs; ++pack)
      run<Width>(group.first + pack * P::size, group.work + pack * group.spacing);
    group.template copy<true>(bands_, band_in(group.work));
    group.template copy<true>(problem_.b, b_in(group.work));
  }

 private:
  struct Factors : StoredFactors<P, Reals<P>> {
    KOKKOS_FORCEINLINE_FUNCTION Reals<P> swap(Index j) const { return this->pivots(j, 0); }
  };

  MatrixRef<P> band_in(P* work) const { return {work, bands_.rows, n_, n_ | 1, 1}; }
  MatrixRef<P> b_in(P* work) const { return {work + b_start_, n_, problem_.b.cols, 1, n_}; }

  template <int Width>
  [[gnu::noinline, gnu::flatten]] void run(Index p, P* work) const {
    const Factors factors{{band_lu(band_in(work), problem_.a.first.lower, problem_.a.first.upper),
                           {reinterpret_cast<Reals<P>*>(work + swaps_start_), n_, 1, 1, 1}}};
    const int present = count_before(problem_.count(), p, P::size);
    const BatchRef<Pivot> pivots = problem_.pivots;
    const MatrixRef<Pivot> first_pivots = pivots[p];
    arch::PrefetchStream next = prefetch_after(problem_.a.stored, p);
    const Index share = ceil_div(next.bytes_left, n_);
    Info<P> info;
    eliminate_in_window<Width>(factors.a, [&](Index j, const P& pivot, const Reals<P>& swap) {
      next.advance(share);
      factors.pivots(j, 0) = swap;
      info.note_singular(j, pivot);
      for (int lane = 0; lane < present; ++lane) {
        const auto down = static_cast<int>(swap[is_complex<T> ? 2 * lane : lane]);
        (&first_pivots(j, 0))[lane * pivots.batch_stride] = static_cast<Pivot>(j + down);
      }
    });
    const MatrixRef<P> x = b_in(work);
    solve_in_window<Width>(factors, x);
    for (int lane = 0; lane < present; ++lane) {
      problem_.info[p + lane](0, 0) = info.of[lane];
      for (Index k = 0; info.of[lane] != 0 && k < x.cols; ++k) {  // gbsv leaves that b alone.
        for (Index i = 0; i < n_; ++i) x(i, k)[lane] = problem_.b[p + lane](i, k);
      }
    }
  }

  GbtrfProblem<T, Pivot> problem_;
  BatchRef<T> bands_ = problem_.a.used();
  Index n_ = bands_.cols;
  Index swaps_start_ = bands_.rows * (n_ | 1);
  Index b_start_ = swaps_start_ + n_;
};

}  // namespace tessera::detail::kernel
