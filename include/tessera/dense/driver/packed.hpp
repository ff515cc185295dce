#pragma once

#include "tessera/arch/diagonal.hpp"
#include "tessera/dense/driver/lane_pivots.hpp"
#include "tessera/dense/driver/tuning.hpp"
#include "tessera/exec/simd_groups.hpp"

namespace tessera::detail::kernel {

/// One thread that prefetches a share of the next members with each item of work.
struct PrefetchingThread : OneThread {
  struct Progress {
    arch::PrefetchStream next;
    Index share = 0;
    Index items = 0;
  };
  Progress* progress;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    arch::PrefetchStream next = progress->next;
    [[maybe_unused]] const Index share = progress->share;
    for (Index i = 0; i < count; ++i) {
      KOKKOS_IF_ON_HOST(next.advance(share);)
      body(i);
    }
    progress->next = next;
    progress->items += count;
  }
};

/// The CPU kernel of the dense solvers: SIMD across the batch. The workspace of each Pack of
/// members has row-major a and b, and then the pivots or taus.
template <class Algorithm, class Entry, class Pivot>
class PackedSystems {
  using T = std::remove_const_t<Entry>;
  using P = Pack<T>;
  using Operands = Systems<Entry, Pivot>;

 public:
  PackedSystems(const Algorithm& algorithm, const Operands& systems)
      : algorithm_(algorithm), systems_(systems) {}

  SimdLayout<T> layout() const {
    const bool several =
        systems_.a.in_runs() || systems_.b.in_runs() || systems_.a.rows <= arch::tiny_order;
    return {systems_.count(), pack_spacing<P>(pivots_start_ + steps_), several ? run_packs<P> : 1};
  }

  void operator()(const SimdGroup<T>& group) {
    constexpr bool lower = Algorithm::lower_triangle;
    // The last group's count of items paces these prefetches.
    progress_.next = prefetch_after(systems_.a, group.first, group.packs * P::size);
    if (progress_.items > 0) progress_.share = ceil_div(progress_.next.bytes_left, progress_.items);
    progress_.items = 0;
    const PrefetchingThread thread{{}, &progress_};

    if (group.is_first || !systems_.shares_matrix())
      group.template copy<false, lower>(systems_.a, a_in(group.work), thread);
    group.template copy<false>(systems_.b, b_in(group.work), thread);
    for (Index pack = 0; pack < group.packs; ++pack)
      run(thread, group.first + pack * P::size, group.work + pack * group.spacing);
    if (Operands::factors && lower && systems_.is_out_of_place()) {
      for (Index pack = 0; pack < group.packs; ++pack)
        zero_above_diagonal(OneThread{}, a_in(group.work + pack * group.spacing));
      group.template copy<true>(a_written_, a_in(group.work), thread);
    } else if constexpr (Operands::factors) {
      group.template copy<true, lower>(a_written_, a_in(group.work), thread);
    }
    group.template copy<true>(b_written_, b_in(group.work), thread);
    if constexpr (Operands::has_taus)
      group.template copy<true>(
          systems_.pivots_or_tau.with(systems_.pivots_or_tau.top_rows(steps_)), taus_in(group.work),
          thread);
  }

 private:
  MatrixRef<P> a_in(P* work) const { return {work, systems_.a.rows, systems_.a.cols, a_pitch_, 1}; }
  MatrixRef<P> b_in(P* work) const {
    return {work + b_start_, systems_.b.rows, systems_.b.cols, b_pitch_, 1};
  }

  MatrixRef<P> taus_in(P* work) const { return {work + pivots_start_, steps_, 1, 1, 1}; }

  [[gnu::noinline]] void run(const PrefetchingThread& thread, Index /*p*/, P* packed) const
    requires Operands::has_taus
  {
    algorithm_.template run<arch::packed_blocking<T>>(thread, a_in(packed), b_in(packed),
                                                      taus_in(packed));
  }

  [[gnu::noinline]] void run(const PrefetchingThread& thread, Index p, P* packed) const
    requires(!Operands::has_taus)
  {
    const int present = count_before(systems_.count(), p, P::size);
    const bool has_pivots = holds_pivots_or_tau<Algorithm>(systems_);
    const MatrixRef<int> pivots{reinterpret_cast<int*>(packed + pivots_start_), steps_,
                                has_pivots ? P::size : 0, P::size, 1};
    if constexpr (!Operands::factors) load_pivots(systems_.pivots_or_tau, p, present, pivots);
    const Info<P> info = algorithm_.template run<arch::packed_blocking<T>>(thread, a_in(packed),
                                                                           b_in(packed), pivots);
    if constexpr (Operands::factors) {
      store_pivots(systems_.pivots_or_tau, p, present, pivots);
      store_info(systems_.info, p, present, info.of);
    }
  }

  Algorithm algorithm_;
  Operands systems_;
  Members<T> a_written_ = systems_.a_written();
  Members<T> b_written_ = systems_.b_written();
  Index steps_ = min(systems_.a.rows, systems_.a.cols);
  Index a_pitch_ = systems_.a.cols | 1;
  Index b_pitch_ = systems_.b.cols | 1;
  Index b_start_ = systems_.a.rows * a_pitch_;
  Index pivots_start_ = b_start_ + systems_.b.rows * b_pitch_;
  PrefetchingThread::Progress progress_{prefetch_after(systems_.a, 0, 0)};
};

}  // namespace tessera::detail::kernel
