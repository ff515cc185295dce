#pragma once

#include "tessera/dense/driver/lane_pivots.hpp"
#include "tessera/dense/driver/tuning.hpp"
#include "tessera/dense/triangular/diagonal.hpp"
#include "tessera/exec/batch.hpp"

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

/// The CPU kernel of the dense solvers: a vector lane for each member. A workspace holds a few
/// Packs of members, its "ways", each with row-major a and b and then the pivots.
template <class Algorithm, class Entry, class Step>
class PackedSystems {
  using T = std::remove_const_t<Entry>;
  using P = Pack<T>;

 public:
  PackedSystems(const Algorithm& algorithm, const Systems<Entry, Step>& systems)
      : algorithm_(algorithm), systems_(systems) {}

  Index workspace_bytes() const { return ways_ * spacing_ * Index{sizeof(P)}; }

  void operator()(Index begin, Index end, char* workspace) const {
    P* const storage = reinterpret_cast<P*>(workspace);
    const auto& a = systems_.a;
    const auto load = [](const auto& lanes, auto... line) { lanes.load_row(line...); };
    const auto store = [](const auto& lanes, auto... line) { lanes.store_row(line...); };
    PrefetchingThread::Progress progress{prefetch_after(a, begin)};
    const PrefetchingThread thread{{}, &progress};
    for (Index p = begin; p < end; p += ways_ * P::size) {
      const Index ways = lesser(ceil_div(end - p, P::size), ways_);
      // The last members' count of items paces these prefetches.
      progress.next = prefetch_after(a, p, a.listed ? 0 : ways * P::size);
      if (progress.items > 0) progress.share = ceil_div(progress.next.bytes_left, progress.items);
      progress.items = 0;
      if (p == begin || !systems_.shares_matrix())
        move<Algorithm::lower_triangle>(thread, a, p, ways, storage, a_pitch_, load);
      move<false>(thread, systems_.b, p, ways, storage + b_start_, b_pitch_, load);
      for (Index way = 0; way < ways; ++way)
        run(thread, p + way * P::size, storage + way * spacing_);
      if constexpr (!std::is_const_v<Entry>)
        move<Algorithm::lower_triangle>(thread, a, p, ways, storage, a_pitch_, store);
      move<false>(thread, systems_.b, p, ways, storage + b_start_, b_pitch_, store);
    }
  }

 private:
  /// Goes along the lines that are closest in memory.
  template <bool Lower, class Batch, class Move>
  [[gnu::noinline]] void move(const PrefetchingThread& thread, const Batch& batch, Index p,
                              Index ways, P* packed, Index pitch, const Move& move_line) const {
    if (batch.empty()) return;
    const bool by_columns =
        batch.cols == 1 || (batch.rows > 1 && batch.row_stride < batch.col_stride);
    const Batch lines = by_columns ? batch.each_transposed() : batch;
    for_each_lanes(lines, p, ways, spacing_, [&](const auto& lanes, Index way) {
      thread.for_each(lines.rows, [&](Index line) {
        const Index first = Lower && by_columns ? line : 0;
        const Index last = Lower && !by_columns ? lesser(line + 1, lines.cols) : lines.cols;
        move_line(lanes, line, first, last - first,
                  packed + way * spacing_ + (by_columns ? first * pitch + line : line * pitch),
                  by_columns ? pitch : 1);
      });
    });
  }

  [[gnu::noinline]] void run(const PrefetchingThread& thread, Index p, P* packed) const {
    const int present = count_before(systems_.count(), p, P::size);
    const bool has_pivots = has_own_pivots<Algorithm> || systems_.steps.cols > 0;
    const MatrixRef<int> pivots{reinterpret_cast<int*>(packed + pivots_start_), steps_,
                                has_pivots ? P::size : 0, P::size, 1};
    if constexpr (std::is_const_v<Step>) load_pivots(systems_.steps, p, present, pivots);
    const Info<P> info = algorithm_.template run<arch::packed_blocking<T>>(
        thread, MatrixRef<P>{packed, systems_.a.rows, systems_.a.cols, a_pitch_, 1},
        MatrixRef<P>{packed + b_start_, systems_.b.rows, systems_.b.cols, b_pitch_, 1}, pivots);
    if constexpr (!std::is_const_v<Entry>) {
      store_pivots(systems_.steps, p, present, pivots);
      for (int lane = 0; lane < present; ++lane) systems_.info[p + lane](0, 0) = info.of[lane];
    }
  }

  Algorithm algorithm_;
  Systems<Entry, Step> systems_;
  Index steps_ = lesser(systems_.a.rows, systems_.a.cols);
  Index a_pitch_ = systems_.a.cols | 1;
  Index b_pitch_ = systems_.b.cols | 1;
  Index b_start_ = systems_.a.rows * a_pitch_;
  Index pivots_start_ = b_start_ + systems_.b.rows * b_pitch_;
  Index spacing_ = way_spacing<P>(pivots_start_ + steps_);
  Index ways_ = ways_that_fit<P>(
      systems_.a.in_runs() || systems_.b.in_runs() || systems_.a.rows <= arch::tiny_order
          ? run_packs<P>
          : 1,
      systems_.count(), spacing_);
};

}  // namespace tessera::detail::kernel
