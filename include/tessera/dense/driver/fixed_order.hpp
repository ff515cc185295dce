#pragma once

#include "tessera/arch/diagonal.hpp"
#include "tessera/dense/driver/lane_pivots.hpp"
#include "tessera/dense/driver/tuning.hpp"
#include "tessera/exec/batch.hpp"
#include "tessera/exec/batch_lanes.hpp"

namespace tessera::detail::kernel {

/// PackedSystems for an order that the compiler knows, and at most one right-hand side. With so few
/// entries, loops and a workspace would cost several times the arithmetic.
template <int Order, class Algorithm, class Entry, class Pivot>
struct FixedOrderSystems {
  using T = std::remove_const_t<Entry>;
  using P = Pack<T>;

  Algorithm algorithm;
  Systems<Entry, Pivot> systems;
  Members<T> a_written = systems.a_written();
  Members<T> b_written = systems.b_written();
  bool has_pivots = holds_pivots_or_tau<Algorithm>(systems);

  void operator()(Index begin, Index end) const {
    const FixedOrderSystems self = *this;  // No store can change a local copy.
    for (Index p = begin; p < end; p += P::size) self.solve(p);
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] static void for_each_entry(const Visit& visit) {
    TESSERA_UNROLL
    for (int i = 0; i < Order; ++i) {
      TESSERA_UNROLL
      for (int j = 0; j < (Algorithm::lower_triangle ? i + 1 : Order); ++j) visit(i, j);
    }
  }

  [[gnu::flatten]] void solve(Index p) const {
    P a[Order * Order];
    P b[Order];
    int steps[Order * P::size] = {};
    const bool has_rhs = systems.b.cols > 0;
    const MatrixRef<int> pivots{steps, Order, has_pivots ? P::size : 0, P::size, 1};
    const int present = count_before(systems.count(), p, P::size);
    const BatchLanes<Entry> matrices(systems.a, p);

    for_each_entry([&](int i, int j) { a[i * Order + j] = matrices.load(i, j); });
    if (has_rhs) {
      const BatchLanes<T> rhs(systems.b, p);
      for (int i = 0; i < Order; ++i) b[i] = rhs.load(i, 0);
    }
    if constexpr (!Systems<Entry, Pivot>::factors)
      load_pivots(systems.pivots_or_tau, p, present, pivots);

    const Info<P> info = algorithm.template run<Blocking{.width = Order, .tile_width = 0}>(
        OneThread{}, MatrixRef<P>{a, Order, Order, Order, 1},
        MatrixRef<P>{b, Order, has_rhs ? 1 : 0, 1, 1}, pivots);

    if (has_rhs) {
      const BatchLanes<T> rhs(b_written, p);
      for (int i = 0; i < Order; ++i) rhs.store(i, 0, b[i]);
    }
    if constexpr (Systems<Entry, Pivot>::factors) {
      if (a_written.present) {
        const auto factors = systems.is_out_of_place() ? BatchLanes<T>(a_written, p) : matrices;
        for_each_entry([&](int i, int j) { factors.store(i, j, a[i * Order + j]); });
        if (Algorithm::lower_triangle && systems.a_result.present) {
          for (int lane = 0; lane < present; ++lane)
            zero_above_diagonal(OneThread{}, a_written[p + lane]);
        }
      }
      store_pivots(systems.pivots_or_tau, p, present, pivots);
      store_info(systems.info, p, present, info.of);
    }
  }
};

/// False, with nothing done, if there is no such kernel for these systems.
template <class Exec, class Algorithm, class Entry, class Pivot>
bool run_with_fixed_order(const Exec& exec, const Algorithm& algorithm,
                          const Systems<Entry, Pivot>& systems) {
  using T = std::remove_const_t<Entry>;
  constexpr int least = 2;
  constexpr int kernels = max(arch::fixed_order<T> - least + 1, 0);
  const Index above = systems.a.rows - least;
  if (above < 0 || systems.a.cols != systems.a.rows || systems.b.cols > 1) return false;
  if (above >= kernels || systems.count() <= 1) return false;
  with_constant<kernels>(static_cast<int>(above), [&]<int Above>() {
    launch_ranges("tessera::dense::fixed_order", exec, systems.count(), Pack<T>::size,
                  FixedOrderSystems<least + Above, Algorithm, Entry, Pivot>{algorithm, systems});
  });
  return true;
}

}  // namespace tessera::detail::kernel
