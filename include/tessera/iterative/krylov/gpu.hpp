#pragma once

#include "tessera/exec/launch.hpp"
#include "tessera/iterative/krylov/fused_update.hpp"

/// A GPU's team keeps a tile of y in registers while the other vectors stream past. The last team
/// to finish joins the teams' sums, in a fixed order.
namespace tessera::detail::kernel {

struct UpdateKernel {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = 4;
  static constexpr int sums_at_once = 8;

  /// Calls store(k, the team's total of own(k)) for each k below `count`.
  template <class T, class Team, class Own, class Store>
  KOKKOS_FORCEINLINE_FUNCTION static void sum_over_team(const Team& team, int count, const Own& own,
                                                        const Store& store) {
    constexpr int side =
        16;  // The threads' values are a square, summed by columns and then across.
    static_assert(side * side == max_threads);
    T* const scratch = static_cast<T*>(team.scratch);
    for (int first = 0; first < count; first += sums_at_once) {
      const int group = count_before(count, first, sums_at_once);
      for (int k = 0; k < group; ++k) scratch[k * max_threads + team.rank] = own(first + k);
      team.barrier();
      if (team.rank < group * side) {
        T* const column = scratch + team.rank / side * max_threads + team.rank % side;
        for (int i = 1; i < side; ++i) column[0] += column[Index{i} * side];
      }
      team.barrier();
      if (team.rank < group) {
        T total{};
        for (int j = 0; j < side; ++j) total += scratch[team.rank * max_threads + j];
        store(first + team.rank, total);
      }
      team.barrier();
    }
  }
};

template <class T, class Recurrence = NoRecurrence>
struct UpdateInTeams : UpdateKernel {
  static constexpr int each = 64 / sizeof(T);  ///< Entries of a thread.
  static constexpr Index tile = Index{each} * max_threads;

  FusedUpdate<T> update;
  PartialSums<T> room;
  Index n;
  Recurrence recurrence;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index first = team.index * tile + team.rank;
    const int left = count_before(n, first, tile);
    const auto entry = [&](const T* vector, int e) {
      return e * max_threads < left ? vector[first + Index{e} * max_threads] : T{};
    };

    const T own = update.weights ? update.weights[0] : T{1};
    T y[each];
    unrolled<each>([&](auto e) { y[e] = own == T{} ? T{} : own * entry(update.y, e); });
    for (int k = 0; k < update.terms.count; ++k) {
      const T weight = update.weights[1 + k];
      unrolled<each>([&](auto e) { y[e] = multiply_add(weight, entry(update.terms[k], e), y[e]); });
    }
    unrolled<each>([&](auto e) {
      if (update.weights && e * max_threads < left) update.y[first + e * max_threads] = y[e];
    });

    if (update.metric)
      unrolled<each>(
          [&](auto e) { y[e] = y[e] * entry(update.metric, e) * entry(update.metric, e); });
    const auto product = [&](int k) {
      T sum{};
      unrolled<each>([&](auto e) {
        const T partner = k == 0 && !update.metric ? y[e] : entry(update.partner(k), e);
        sum = multiply_add(conj_if(true, partner), y[e], sum);
      });
      return sum;
    };
    if (!update.sums) return;
    sum_over_team<T>(team, update.sum_count(), product,
                     [&](int k, T total) { room.data[k * teams() + team.index] = total; });
    if (is_last(team)) join(team);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index teams() const { return ceil_div(n, tile); }

 private:
  /// If so, all the teams' parts are visible to this one.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool is_last(const Team& team) const {
    if (teams() == 1) return true;
    int& arrived = *static_cast<int*>(team.scratch);
    if (team.rank == 0) {
      Kokkos::memory_fence();
      arrived = Kokkos::atomic_fetch_add(room.arrivals, 1) + 1;
      if (arrived == teams()) *room.arrivals = 0;
      Kokkos::memory_fence();
    }
    team.barrier();
    const bool last = arrived == teams();
    team.barrier();
    return last;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Team& team) const {
    const auto own = [&](int k) {
      T sum{};
      for (Index part = team.rank; part < teams(); part += max_threads)
        sum += room.data[k * teams() + part];
      return sum;
    };
    sum_over_team<T>(team, update.sum_count(), own,
                     [&](int k, T total) { update.sums[k] = total; });
    if (team.rank == 0) recurrence();
  }
};

template <class T>
struct GpuUpdates {
  template <class Exec>
  static Index parts(const Exec& /*exec*/, Index n) {
    return ceil_div(n, UpdateInTeams<T>::tile);
  }

  template <class Exec, class Recurrence>
  static void run(const Exec& exec, Index n, const FusedUpdate<T>& update, PartialSums<T> room,
                  const Recurrence& recurrence) {
    constexpr int threads = UpdateKernel::max_threads;
    const Index teams = parts(exec, n);
    const Index scratch =
        Index{sizeof(T)} * threads * min(update.sum_count(), UpdateKernel::sums_at_once);
    launch_raw_teams("tessera::krylov::pass", exec, {teams, threads, scratch},
                     UpdateInTeams<T, Recurrence>{{}, update, room, n, recurrence});
  }
};

}  // namespace tessera::detail::kernel
