#pragma once

#include "tessera/arch/diagonal.hpp"
#include "tessera/arch/scratch.hpp"
#include "tessera/arch/unrolled_groups.hpp"
#include "tessera/iterative/ilu/tuning.hpp"
#include "tessera/sparse/triangular/block_threads.hpp"
#include "tessera/sparse/triangular/factoring.hpp"
#include "tessera/sparse/triangular/tickets.hpp"

namespace tessera::detail::kernel {

/// The blocks that a team has room for, besides two copies of the pivot.
struct RowLayout {
  int batch;  ///< Of another row, or of one that is not held.
  int held;   ///< A row that has more off its diagonal is worked on in place.

  KOKKOS_FORCEINLINE_FUNCTION int blocks() const { return 2 + batch + held; }
};

/// Sync-free block ILU(0) on a GPU: the elimination of cpu.hpp, scheduled as in the triangular
/// solve of Liu et al. (Euro-Par 2016). In one launch, a team takes a row, with a thread for each
/// entry of a block, and waits for the ready flag of each row that it needs. With small blocks it
/// is limited by instructions, and not by memory.
///
/// The team's blocks lie in scratch, or for very large blocks in a `workspace`.
template <class T, class F, bool InScratch>
struct SyncFreeFactor {
  static constexpr int max_threads = arch::most_row_threads;
  static constexpr int min_teams = sizeof(F) < 16 ? 4 : 3;

  Factoring<T, F> factoring;
  BlockThreads spread;
  RowLayout layout;
  Tickets tickets;
  F* workspace;
  int* finished;  ///< Of each position: the last `round` in which its upper blocks became final.
  int round;
  int b = spread.b;
  int area = spread.area;
  int index_bytes = index_bytes_of(b, layout);

  /// The ticket, a batch's matches, the columns and sources of a held row, and the swaps.
  static int index_bytes_of(int size, RowLayout layout) {
    return Tickets::scratch_bytes + 16 * ceil_div(1 + 2 * (layout.batch + layout.held) + size, 4);
  }
  Index scratch_bytes() const {
    return index_bytes + (InScratch ? Index{sizeof(F)} * layout.blocks() * area : 0);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    char* const scratch = static_cast<char*>(team.scratch);
    F* const blocks = InScratch ? reinterpret_cast<F*>(scratch + index_bytes)
                                : workspace + team.index * layout.blocks() * area;
    const BlockThreads::Start start = spread.start_of(team.rank);
    tickets.for_each(team, [&](Index position) {
      const Row<Team> row{*this,
                          team,
                          start,
                          static_cast<int>(position),
                          reinterpret_cast<int*>(scratch + Tickets::scratch_bytes),
                          blocks};
      row.factor();
    });
  }

 private:
  using Entry = BlockThreads::Entry;

  /// A row's blocks off the diagonal are its *slots*: the lower ones and then the upper.
  template <class Team>
  struct Row {
    static constexpr int pivot_slot = -1;
    static constexpr int no_slot = -2;

    const SyncFreeFactor& of;
    const Team& team;
    BlockThreads::Start start;
    int position;
    int* matches;  ///< How many blocks of a batch have a target in this row.
    F* pivot;
    const Factoring<T, F>& factoring = of.factoring;
    const Pattern& pattern = factoring.pattern;
    int* targets = matches + 1;
    int* matched = targets + of.layout.batch;  ///< Their places in the batch.
    int* columns = matched + of.layout.batch;
    int* sources = columns + of.layout.held;
    int* swaps = sources + of.layout.held;
    F* batch = pivot + 2 * of.area;
    F* held = batch + of.layout.batch * of.area;
    Range lower = pattern.blocks(false, position);
    Range upper = pattern.blocks(true, position);
    int slots = lower.size() + upper.size();
    bool is_held = InScratch && slots <= of.layout.held;

    KOKKOS_FORCEINLINE_FUNCTION void factor() const {
      const bool eliminates = factoring.splitting.elimination != Elimination::none;
      load();
      Range rights = eliminates ? rights_of(0) : Range{};
      await_blocks();
      TESSERA_NO_UNROLL
      for (int left = 0; eliminates && left < lower.size(); ++left) {
        const Range next = rights_of(left + 1);  // Early, since the answer is slow to come.
        for (; rights.size() > 0; rights.begin += min(rights.size(), of.layout.batch)) {
          if (rights.size() > arch::long_pivot_row && !skip_unmatched(rights)) break;
          eliminate(left, rights.begin, min(rights.size(), of.layout.batch));
        }
        rights = next;
      }
      const F* const inverse = invert();
      scale(inverse, lower.size(), upper);
      if (eliminates) {
        team.barrier();
        if (team.rank == 0) arch::signal(of.finished + position, of.round);
      }
      scale(inverse, 0, lower);
    }

    KOKKOS_FORCEINLINE_FUNCTION int block_in(int slot) const {
      return slot + (slot < lower.size() ? lower.begin : upper.begin - lower.size());
    }
    KOKKOS_FORCEINLINE_FUNCTION int column_of(int slot) const {
      return is_held ? columns[slot] : pattern.columns[block_in(slot)];
    }
    KOKKOS_FORCEINLINE_FUNCTION F* values_of(int slot) const {
      return is_held ? held + slot * of.area : factoring.block(block_in(slot));
    }
    /// The upper blocks of the row that a lower one points to.
    KOKKOS_FORCEINLINE_FUNCTION Range rights_of(int left) const {
      return left < lower.size() ? pattern.blocks(true, column_of(left)) : Range{};
    }

    template <class Visit>
    KOKKOS_FORCEINLINE_FUNCTION void for_each(int blocks, const Visit& visit) const {
      of.spread.for_each(start, blocks, visit);
    }
    KOKKOS_FORCEINLINE_FUNCTION static void fetch(F* to, const F* from) {
      InScratch ? arch::start_copy(to, from, true) : void(*to = *from);
    }
    KOKKOS_FORCEINLINE_FUNCTION void await_blocks() const {
      arch::commit_copies();
      arch::await_copies<0>();
      team.barrier();
    }

    KOKKOS_FORCEINLINE_FUNCTION void load() const {
      const int pivot_source = pattern.sources[position];
      if (team.rank == 0) *matches = 0;
      TESSERA_NO_UNROLL
      for (int slot = team.rank; is_held && slot < slots; slot += of.spread.threads) {
        columns[slot] = pattern.columns[block_in(slot)];
        sources[slot] = pattern.sources[block_in(slot)];
      }
      team.barrier();
      if (!is_held || !factoring.copies_blocks()) {
        for_each(slots, [&](int slot, Entry at) {
          const int k = block_in(slot);
          const int source = is_held ? sources[slot] : pattern.sources[k];
          const T term = source >= 0 ? factoring.term(source, at.i, at.j) : T{};
          values_of(slot)[at.place] = factoring.initial_entry(k, at.i, at.j, term);
        });
      } else if constexpr (InScratch && std::same_as<T, F>) {
        for_each(slots, [&](int slot, Entry at) {
          arch::start_copy(held + slot * of.area + at.place,
                           &factoring.term(max(sources[slot], 0), at.i, at.j), sources[slot] >= 0);
        });
      }
      of.spread.for_each(start, [&](Entry at) {
        const T term = pivot_source >= 0 ? factoring.term(pivot_source, at.i, at.j) : T{};
        pivot[at.place] = factoring.initial_entry(position, at.i, at.j, term);
      });
    }

    KOKKOS_FORCEINLINE_FUNCTION int slot_of(int column) const {
      if (column == position) return pivot_slot;
      if (factoring.splitting.elimination == Elimination::diagonal) return no_slot;
      const int slot = first_slot_from(column);
      return slot < slots && column_of(slot) == column ? slot : no_slot;
    }
    KOKKOS_FORCEINLINE_FUNCTION int first_slot_from(int column) const {
      int low = 0;
      TESSERA_NO_UNROLL
      for (int high = slots; low < high;) {
        const int middle = low + (high - low) / 2;
        column_of(middle) < column ? low = middle + 1 : high = middle;
      }
      return low;
    }

    /// Drops the blocks before this row's next column, so that a long row above costs no more than
    /// this one has blocks. Returns whether any is left.
    KOKKOS_FORCEINLINE_FUNCTION bool skip_unmatched(Range& rights) const {
      const int offered = pattern.columns[rights.begin];
      int wanted = offered <= position ? position : pattern.n;
      if (factoring.splitting.elimination != Elimination::diagonal) {
        if (const int slot = first_slot_from(offered); slot < slots)
          wanted = min(wanted, column_of(slot));
      }
      rights.begin =
          static_cast<int>(first_not_below(pattern.columns, rights.begin, rights.end, wanted));
      return rights.size() > 0;
    }

    /// An entry of the product of two blocks, added to `sum`.
    KOKKOS_FORCEINLINE_FUNCTION F product(F sum, const F* left, const F* right, Entry at) const {
      left += at.i;
      right += at.j * of.b;
      in_unrolled_groups<4>(of.b, 1, [&](auto count) {
        unrolled<count>([&](auto k) { sum = multiply_add(left[k * of.b], right[k], sum); });
        left += count * of.b;
        right += count;
      });
      return sum;
    }

    /// Adds the products of a lower block with some upper blocks of the row that it points to.
    KOKKOS_FORCEINLINE_FUNCTION void eliminate(int left, int first_right, int count) const {
      if (team.rank < count) {
        const int column = pattern.columns[first_right + team.rank];
        arch::await_signal(of.finished + column_of(left), of.round);
        if (const int slot = slot_of(column); slot != no_slot) {
          const int k =
              Kokkos::atomic_fetch_add(matches, 1);  // The targets differ, so any order will do.
          targets[k] = slot;
          matched[k] = team.rank;
        }
      }
      team.barrier();
      const int products = *matches;
      const F* const rights = factoring.block(first_right);
      for_each(products, [&](int k, Entry at) {
        fetch(batch + k * of.area + at.place, rights + matched[k] * of.area + at.place);
      });
      await_blocks();
      if (team.rank == 0) *matches = 0;
      const F* const multipliers = values_of(left);
      for_each(products, [&](int k, Entry at) {
        F& sum = (targets[k] == pivot_slot ? pivot : values_of(targets[k]))[at.place];
        sum = product(sum, multipliers, batch + k * of.area, at);
      });
      team.barrier();
    }

    /// Gauss-Jordan, from one copy of the pivot to the other at each step. It stores the inverse,
    /// and returns the copy that has it.
    KOKKOS_FORCEINLINE_FUNCTION const F* invert() const {
      const int size = of.b;
      F* old = pivot;
      F* fresh = pivot + of.area;
      TESSERA_NO_UNROLL
      for (int k = 0; k < size; ++k) {
        const F* const column = old + k * size;
        int swap = k;
        F largest = column[k];
        for (int i = k + 1; factoring.splitting.swaps_rows() && i < size; ++i) {
          const bool is_larger = pivot_size(column[i]) > pivot_size(largest);
          swap = is_larger ? i : swap;
          largest = is_larger ? column[i] : largest;
        }
        const Divider<F> divider(largest);
        if (team.rank == 0) {
          swaps[k] = swap;
          if (!is_positive(pivot_size(largest))) factoring.note_failure(position);
        }
        of.spread.for_each(start, [&](Entry at) {
          const int row = at.i == swap ? k : at.i;
          const F above = at.j == k ? F(1) : old[at.j * size + swap];
          const F own = at.j == k ? F(0) : old[at.j * size + row];
          const F quotient = divider.multiplier(at.i == k ? above : column[row]);
          fresh[at.place] = at.i == k ? quotient : minus_product(own, quotient, above);
        });
        team.barrier();
        Kokkos::kokkos_swap(old, fresh);
      }
      of.spread.for_each(start, [&](Entry at) {
        int j = at.j;
        for (int k = 0; k < size; ++k) j = j == k ? swaps[k] : j == swaps[k] ? k : j;
        factoring.store(position, factoring.block(position)[at.place],
                        fresh[at.place] = old[j * size + at.i]);
      });
      team.barrier();
      return fresh;
    }

    /// Stores the blocks of one triangle times the negated inverse.
    KOKKOS_FORCEINLINE_FUNCTION void scale(const F* inverse, int first_slot, Range blocks) const {
      const F* const from = is_held ? held + first_slot * of.area : batch;
      TESSERA_NO_UNROLL
      while (blocks.size() > 0) {
        const int count = is_held ? blocks.size() : min(blocks.size(), of.layout.batch);
        F* const stored = factoring.block(blocks.begin);
        if (!is_held) {
          team.barrier();
          for_each(count, [&](int k, Entry at) {
            fetch(batch + k * of.area + at.place, stored + k * of.area + at.place);
          });
          await_blocks();
        }
        for_each(count, [&](int k, Entry at) {
          factoring.store(position, stored[k * of.area + at.place],
                          -product(F(0), inverse, from + k * of.area, at));
        });
        blocks.begin += count;
      }
    }
  };
};

}  // namespace tessera::detail::kernel
