#pragma once

#include <Kokkos_Core.hpp>

#include "tessera/arch/compiler.hpp"
#include "tessera/core/index.hpp"

/// Who runs an algorithm that is written once: one thread, a user's team, or a team of Tessera's.
/// All of the workers must make each call, and all get its result.
namespace tessera::detail::kernel {

/// The least that workers do, which is enough for a product.
template <class W>
concept LoopWorkers = requires(const W& workers, void (&body)(int)) {
  workers.for_each(1, body);  // Calls body(i) once for each i below the count, with no barrier.
  workers.barrier();          // Makes each one's writes visible to all.
  { workers.headcount() } -> std::convertible_to<int>;
};

/// What any algorithm may ask of its workers.
template <class W>
concept AnyWorkers = LoopWorkers<W> && requires(const W& workers, double (&term)(int)) {
  workers.sum(1, term);            // Of term(i).
  workers.first_largest(1, term);  // The first i with the largest term(i).
};

/// Workers that also form groups, which exchange values in registers: a warp, a part of one, or a
/// single thread. An algorithm needs these if its Blocking keeps rows in registers.
template <class W>
concept GroupedWorkers = AnyWorkers<W> && requires(const W& workers) {
  { workers.rank } -> std::convertible_to<int>;
  { workers.group() } -> std::convertible_to<int>;   // The threads in a group.
  { workers.leads() } -> std::convertible_to<bool>;  // Whether this thread is in the first.
  workers.own_group();
  workers.from(0, 1.0);  // The value of one of the group's threads.
  workers.largest(0);    // Over the group.
  workers.any(true);     // Over at least the group.
};

template <class Real>
struct Candidate {
  Real size;
  Index place;

  KOKKOS_FORCEINLINE_FUNCTION void consider(Candidate other) {
    if (other.size > size || (other.size == size && other.place < place)) *this = other;
  }
};

struct OneThread {
  static constexpr int rank = 0;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int headcount() { return 1; }
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    for (Index i = 0; i < count; ++i) body(i);
  }
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_in_grid(Index rows, Index cols,
                                                    const Body& body) const {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) body(i, j);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto sum(Index count, const Term& term) const {
    decltype(term(0)) total{};
    for (Index i = 0; i < count; ++i) total += term(i);
    return total;
  }
  /// The first i below a positive `count` with the largest size(i). As in LAPACK, a NaN wins only
  /// if it comes first.
  template <class Size>
  KOKKOS_FORCEINLINE_FUNCTION Index first_largest(Index count, const Size& size) const {
    Candidate<decltype(size(0))> best{size(0), 0};
    for (Index i = 1; i < count; ++i) {  // With no branch, which a CPU would mispredict.
      const auto own = size(i);
      best.place = own > best.size ? i : best.place;
      best.size = max(best.size, own);
    }
    return best.place;
  }

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int group() { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool leads() { return true; }
  KOKKOS_FORCEINLINE_FUNCTION static OneThread own_group() { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION static bool any(bool holds) { return holds; }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T from(int /*source*/, T value) {
    return value;
  }
  template <class T, class Join>
  KOKKOS_FORCEINLINE_FUNCTION static T joined(T value, const Join& /*join*/) {
    return value;
  }
  KOKKOS_FORCEINLINE_FUNCTION static int largest(int value) { return value; }
};

/// The loops of OneThread for workers that can share out a flat one.
template <class Workers>
struct SharedLoops {
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_in_grid(Index rows, Index cols,
                                                    const Body& body) const {
    static_cast<const Workers&>(*this).for_each(rows * cols, [&](Index item) {
      const Index j = index_quotient(item, rows);
      body(item - j * rows, j);
    });
  }

 private:
  SharedLoops() = default;
  friend Workers;
};

/// Every thread of a user's team, and its vector lanes unless those have other work.
template <class Member, bool WithLanes = true>
struct WholeTeam : SharedLoops<WholeTeam<Member, WithLanes>> {
  const Member& member;

  KOKKOS_FORCEINLINE_FUNCTION explicit WholeTeam(const Member& team) : member(team) {}

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    Kokkos::parallel_for(range(count), body);
  }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }
  KOKKOS_FORCEINLINE_FUNCTION int headcount() const { return member.team_size(); }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto sum(Index count, const Term& term) const {
    decltype(term(0)) total{};
    Kokkos::parallel_reduce(
        range(count), [&](Index i, decltype(total)& part) { part += term(i); }, total);
    return total;
  }
  template <class Size>
  KOKKOS_FORCEINLINE_FUNCTION Index first_largest(Index count, const Size& size) const {
    using Reducer = Kokkos::MaxFirstLoc<decltype(size(0)), Index>;
    typename Reducer::value_type best{};
    const auto consider = [&](Index i, decltype(best)& part) {
      if (const auto own = size(i); own > part.val) part = {own, i};
    };
    Kokkos::parallel_reduce(range(count), consider, Reducer(best));
    return best.val > size(0) ? best.loc : 0;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION auto range(Index count) const {
    if constexpr (WithLanes) {
      return Kokkos::TeamVectorRange(member, count);
    } else {
      return Kokkos::TeamThreadRange(member, count);
    }
  }
};

/// The threads of a team that Tessera launched. Sums and maxima take 16 bytes of scratch for each.
template <class Team>
struct TeamThreads : SharedLoops<TeamThreads<Team>> {
  const Team& team;
  int size;

  KOKKOS_FORCEINLINE_FUNCTION TeamThreads(const Team& threads, int count)
      : team(threads), size(count) {}

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    for (Index i = team.rank; i < count; i += size) body(i);
  }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { team.barrier(); }
  KOKKOS_FORCEINLINE_FUNCTION int headcount() const { return size; }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto sum(Index count, const Term& term) const {
    using T = decltype(term(0));
    return reduce(count, T{}, term, [](T& total, T part) { total += part; });
  }
  template <class Size>
  KOKKOS_FORCEINLINE_FUNCTION Index first_largest(Index count, const Size& size_of) const {
    using Best = Candidate<decltype(size_of(0))>;
    const auto candidate = [&](Index i) { return Best{size_of(i), i}; };
    return reduce(count, candidate(0), candidate,
                  [](Best& best, Best other) { best.consider(other); })
        .place;
  }

 private:
  /// Each thread joins its own items, and then everyone's parts in the same order.
  template <class T, class Item, class Join>
  KOKKOS_FORCEINLINE_FUNCTION T reduce(Index count, T total, const Item& item,
                                       const Join& join) const {
    T* const parts = static_cast<T*>(team.scratch);
    T own = total;
    for_each(count, [&](Index i) { join(own, item(i)); });
    parts[team.rank] = own;
    barrier();
    for (int rank = 0; rank < min(count, size); ++rank) join(total, parts[rank]);
    barrier();  // Everyone has read the parts before the next reduction writes them.
    return total;
  }
};

/// Shares out the columns of b. solve(column) returns a status, of which all get the first
/// column's. With no columns, solve gets b.
template <AnyWorkers Workers, class Rhs, class Solve>
KOKKOS_FORCEINLINE_FUNCTION int for_each_rhs(const Workers& workers, const Rhs& b,
                                             const Solve& solve) {
  const int status = workers.sum(max(b.cols, 1), [&](Index k) {
    const int own = solve(b.columns(k, min(b.cols, 1)));
    return k == 0 ? own : 0;
  });
  workers.barrier();
  return status;
}

template <class Integer, int Size>
struct Few {
  static constexpr int size = Size;
  Integer of[Size];
};

/// Calls body(few) with up to `Most` numbers below `count`, so that they share their loads. Where
/// none is left for a place, the first is repeated.
template <int Most, AnyWorkers Workers, class Integer, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_few(const Workers& workers, Integer count,
                                              const Body& body) {
  if (Most == 1 || count <= workers.headcount()) {
    workers.for_each(count, [&](Integer item) { body(Few<Integer, 1>{item}); });
  } else if constexpr (Most > 1) {
    const Integer share = ceil_div(count, Most);
    workers.for_each(share, [&](Integer item) {
      Few<Integer, Most> few;
      unrolled<Most>(
          [&](auto k) { few.of[k] = item + k * share < count ? item + k * share : item; });
      body(few);
    });
  }
}

}  // namespace tessera::detail::kernel
