#pragma once

#include "tessera/exec/batch.hpp"

namespace tessera::detail::kernel {

/// Neighbouring members of one slab, with a CPU's vector lane each.
template <class T>
struct LaneGroup {
  Index slab;
  Index first;
  Index present;
  Index ways;     ///< Packs of members.
  Index spacing;  ///< From one way's workspace to the next.
  Pack<T>* work;
};

/// Calls solve(group) until all of `lines` are done, with `packs` of workspace for each way. False,
/// with nothing done, if the lines are too few to fill the lanes or too long for a workspace.
/// A group wants `usual_ways`, unless the lines are `in_runs`, and always has room for them.
template <class T, class Exec, class Sides, class Solve>
bool for_each_lane_group(const char* routine, const Exec& exec, const Sides& lines, bool in_runs,
                         Index packs, Index operand_bytes, const Solve& solve,
                         Index usual_ways = 1) {
  using P = Pack<T>;
  constexpr Index cached_packs = (Index{256} << 10) / sizeof(P);
  const Index count = lines.count;
  const Index padded = ceil_div(count, P::size) * P::size;
  const Index spacing = way_spacing<P>(packs);
  const Index wanted = in_runs ? lesser(cached_packs / spacing, 2 * run_packs<P>) : usual_ways;
  const Index most_ways = ways_that_fit<P>(wanted, count, spacing);
  EachLane<T, Exec> lanes;
  if (count == 1 || 4 * count < P::size ||
      !lanes.reserve(routine, exec, padded * lines.slabs(),
                     greater(most_ways, usual_ways) * spacing * Index{sizeof(P)}, operand_bytes))
    return false;
  lanes.run("tessera::lines::packed", exec, padded * lines.slabs(),
            [=](Index begin, Index end, void* workspace) {
              for (Index place = begin; place < end;) {
                const Index first = place % padded;
                const Index whole = lesser(count - first, end - place) / P::size;
                const Index ways = greater(lesser(whole, most_ways), 1);
                solve(LaneGroup<T>{place / padded, first, lesser(count - first, ways * P::size),
                                   ways, spacing, static_cast<P*>(workspace)});
                place += ways * P::size;
              }
            });
  return true;
}

/// Prefetches a Pack's worth of memory at each call.
struct Lookahead {
  arch::Prefetcher next;
  Index step;

  [[gnu::always_inline]] void operator()() { next.fetch_and_skip(step); }
};

/// One column of a group's members.
template <class Entry>
class GroupColumn {
  using P = typename BatchLanes<Entry>::P;

 public:
  /// Entries that move at once, so that memory and arithmetic take turns.
  static constexpr Index chunk = 16;

  template <class Group>
  GroupColumn(const BatchRef<Entry>& members, const Group& group, Index column = 0)
      : members_(members),
        lanes_(members.each_transposed(), 0, group.ways, group.spacing),
        column_(column) {}

  void load(Index first, Index end, P* to) const {
    if (first < end) lanes_.load_row(column_, first, end - first, to, 1);
  }
  void store(Index first, Index end, const P* from) const {
    if (first < end) lanes_.store_row(column_, first, end - first, from, 1);
  }

  /// To call for each row of a way, from `first` on: for the next chunk of an interleaved batch,
  /// and else for the next group.
  Lookahead lookahead(Index first, Index way) const {
    constexpr Index size = sizeof(Entry);
    if (members_.in_runs()) {
      const Index place =
          (first + chunk) * members_.row_stride + column_ * members_.col_stride + way * P::size;
      return {arch::Prefetcher(members_.data, place * size), members_.row_stride * size};
    }
    arch::PrefetchStream all = prefetch_after(members_, 0);
    const Index step = all.bytes_left > 0 ? sizeof(P) : 0;
    all.next.address += (column_ * members_.rows + first) * step;
    return {all.next, step};
  }

 private:
  BatchRef<Entry> members_;
  BatchLanes<Entry> lanes_;
  Index column_;
};

}  // namespace tessera::detail::kernel
