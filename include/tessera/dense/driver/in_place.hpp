#pragma once

#include "tessera/dense/driver/tuning.hpp"
#include "tessera/exec/batch.hpp"
#include "tessera/exec/batch_lanes.hpp"

namespace tessera::detail::kernel {

/// The dense solvers at any size, with no copy: a CPU thread or a GPU team for each member.
template <class Algorithm, class Entry, class PivotOrTau>
struct SystemsInPlace {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = 1;
  static constexpr int reduction_bytes = 16;  ///< Of scratch for each thread.

  Algorithm algorithm;
  Systems<Entry, PivotOrTau> systems;
  int threads = 1;

  Index pivot_bytes() const { return has_own_pivots<Algorithm> ? systems.a.rows * sizeof(int) : 0; }

  template <class Exec>
  void launch(const char* label, const Exec& exec) {
    require(!systems.is_out_of_place() || systems.a.empty() || systems.count() == 0, label,
            "this device has no room to work out of place");
    if constexpr (is_gpu<Exec>) {
      const int warp = arch::gpu_of(exec).warp_threads;
      const Index busy = max(max(systems.a.rows, systems.a.cols), systems.b.cols + 1);
      threads = static_cast<int>(min(ceil_div(busy, warp) * warp, max_threads));
      launch_teams(label, exec,
                   {systems.count(), threads, Index{reduction_bytes} * threads + pivot_bytes()},
                   *this);
    } else {
      launch_ranges(label, exec, systems.count(), 1, *this);
    }
  }

  [[gnu::noinline]] void operator()(Index begin, Index end) const {
    constexpr Index ahead_bytes = 4096;
    int pivots[has_own_pivots<Algorithm> ? largest_inverse : 1];
    const SystemsInPlace self = *this;  // No store can change a local copy.
    const Index bytes = min(prefetch_after(systems.a, 0, 1).bytes_left, 2 * ahead_bytes);
    for (Index p = begin; p < end; ++p) {
      // Substitution walks a small matrix in an order that the processor does not foresee.
      arch::Prefetcher(self.systems.a[p].data, max(bytes, ahead_bytes)).fetch_range(bytes);
      self.template run<arch::in_kernel_blocking>(OneThread{}, p, pivots);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    run<arch::plain_blocking>(
        TeamThreads<Team>(team, threads), team.index,
        static_cast<int*>(team.scratch) + reduction_bytes / sizeof(int) * threads);
  }

 private:
  template <Blocking Tiling, AnyWorkers Workers>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Workers& workers, Index p,
                                       [[maybe_unused]] int* pivots) const {
    MatrixRef<PivotOrTau> pivots_or_tau = systems.pivots_or_tau[p];
    if constexpr (has_own_pivots<Algorithm>) pivots_or_tau = {pivots, systems.a.rows, 1, 1, 1};
    const auto info =
        algorithm.template run<Tiling>(workers, systems.a[p], systems.b[p], pivots_or_tau);
    if (systems.info.present)
      workers.for_each(1, [&](Index /*one*/) { systems.info[p](0, 0) = info.of[0]; });
  }
};

/// A GPU thread for each member of order 2, where a copy would cost more than the work.
template <class Algorithm, class Entry, class PivotOrTau>
struct TinySystems {
  static constexpr const char* routine = "dense::tiny";
  static constexpr int order = 2;
  /// The rare paths of gels would otherwise take the registers of half the threads.
  static constexpr int min_teams =
      Algorithm::method == Method::reflection && !is_complex<Entry> ? 8 : 1;

  Algorithm algorithm;
  Systems<Entry, PivotOrTau> systems;

  /// An inverse passes over its matrix too often for that, unless its accesses coalesce.
  bool suits() const {
    return systems.a.rows == order && systems.a.cols == order && systems.b.cols <= 1 &&
           !systems.a.listed && (!has_own_pivots<Algorithm> || systems.a.interleaved());
  }
  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return systems.count(); }

  KOKKOS_FORCEINLINE_FUNCTION void member(OneThread thread, Index p) const {
    const auto sized = [p](const auto& batch, Index cols) {
      return MatrixRef<std::remove_pointer_t<decltype(batch.data)>>{
          batch.data + p * batch.batch_stride, order, cols, batch.row_stride, batch.col_stride};
    };
    MatrixRef<PivotOrTau> pivots_or_tau = sized(systems.pivots_or_tau, systems.pivots_or_tau.cols);
    [[maybe_unused]] int pivots[order];
    if constexpr (has_own_pivots<Algorithm>) pivots_or_tau = {pivots, order, 1, 1, 1};
    const auto a = sized(systems.a, order);
    const auto b = sized(systems.b, systems.b.cols > 0 ? 1 : 0);
    int info = 0;
    if (!reflect_in_registers(a, b, pivots_or_tau))
      info = algorithm.template run<tiling>(thread, a, b, pivots_or_tau).of[0];
    if (systems.info.present) systems.info.data[p * systems.info.batch_stride] = info;
  }

 private:
  static constexpr Blocking tiling{order, order, 0};

  /// geqrf or gels. False, with nothing written, for another algorithm or an unusual problem.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool reflect_in_registers(
      [[maybe_unused]] const MatrixRef<Entry>& a, [[maybe_unused]] const MatrixRef<T>& b,
      [[maybe_unused]] const MatrixRef<PivotOrTau>& tau) {
    if constexpr (Algorithm::method == Method::reflection) {
      const bool solves = tau.cols == 0;
      if (solves == (b.cols == 0)) return false;
      // The last column is b or tau.
      constexpr int entries = order * (order + 1);
      const auto given = [&](int e) -> T& {
        return e < order * order ? a(e % order, e / order)
               : solves          ? b(e % order, 0)
                                 : tau(e % order, 0);
      };
      T copy[entries] = {};
      unrolled<entries>([&](auto e) {
        if (solves || e < order * order) copy[e] = given(e);
      });
      const MatrixRef<T, int> both{copy, order, order + 1, 1, order};
      if (!solves) {
        Algorithm::template run<tiling>(OneThread{}, both.columns(0, order), both.columns(0, 0),
                                        both.columns(order, 1));
      } else if (!Algorithm::template solve_if_usual<tiling>(both.columns(0, order),
                                                             both.columns(order, 1))) {
        return false;
      }
      unrolled<entries>([&](auto e) { given(e) = copy[e]; });
      return true;
    } else {
      return false;
    }
  }
};

}  // namespace tessera::detail::kernel
