#pragma once

#include "tessera/dense/driver/systems.hpp"
#include "tessera/dense/lu/swaps.hpp"
#include "tessera/dense/triangular/diagonal.hpp"

/// Gaussian elimination inside a panel: the `width` columns from `first` on. With `Inverts` it is
/// Gauss-Jordan's, which clears the rows above too, and leaves in the panel the columns of the
/// matrix that does all this. With no pivots it swaps no rows.
namespace tessera::detail::kernel {

/// Pivots that each worker keeps for itself have a stride of 0 between lanes.
template <class Workers, class Pivot, class I, class Row>
KOKKOS_FORCEINLINE_FUNCTION void record_pivot(const Workers& workers,
                                              const MatrixRef<Pivot, I>& pivots, I k, Row row) {
  const auto write = [&](I /*one*/) { pivots(k, 0) = static_cast<Pivot>(row); };
  pivots.col_stride == 0 ? write(0) : workers.for_each(1, write);
}

/// Chooses the pivot of step k, and swaps it into place in the panel.
template <class Workers, class Element, class I, class Pivots>
KOKKOS_FORCEINLINE_FUNCTION void bring_pivot_up(const Workers& workers,
                                                const MatrixRef<Element, I>& a, I first, I width,
                                                I k, const Pivots& pivots) {
  if constexpr (Scalar<Element>) {
    const I row =
        k + workers.first_largest(a.rows - k, [&](I i) { return pivot_size(a(k + i, k)); });
    record_pivot(workers, pivots, k, row);
  } else {
    using Reals = RealLanes<Element>;
    Reals largest = pivot_size(a(k, k));
    Reals row(static_cast<lane_t<Reals>>(k));
    Reals best = row;
    for (I i = k + 1; i < a.rows; ++i) {
      const Reals size = pivot_size(a(i, k));
      row += Reals(1);
      arch::replace_where_greater(size.reals, largest.reals, best.reals, row.reals);
      arch::replace_where_greater(size.reals, largest.reals, largest.reals, size.reals);
    }
    TESSERA_UNROLL
    for (int lane = 0; lane < Element::size; ++lane)
      pivots(k, lane) = static_cast<int>(best[lane * (Reals::size / Element::size)]);
  }
  workers.barrier();
  workers.for_each(width, [&](I c) { swap_in_columns(pivots, k, a, Few<I, 1>{first + c}); });
  workers.barrier();
}

/// For any workers and any number of rows. Each holds `Held` entries of the pivot's row.
template <int Held, bool Inverts, class Workers, class Element, class I, class Pivots>
KOKKOS_FORCEINLINE_FUNCTION void eliminate_in_memory(const Workers& workers,
                                                     const MatrixRef<Element, I> a, I first,
                                                     I width, const Pivots pivots,
                                                     Info<Element>& info) {
  TESSERA_NO_UNROLL
  for (I c = 0; c < width; ++c) {
    const I k = first + c;
    if (pivots.cols > 0) bring_pivot_up(workers, a, first, width, k, pivots);
    const Divider<Element> divider(a(k, k));
    if (!divider.is_plain()) info.note_singular(k, a(k, k));
    const I top = Inverts ? 0 : k + 1;
    const I others = Inverts ? width - 1 : width - 1 - c;
    // The columns that this step changes, from the next one on and round the panel's end.
    const auto column = [&](I d) {
      return k + 1 + d - (Inverts && c + 1 + d >= width ? width : 0);
    };
    Element upper[Held + 1];
    unrolled<Held>([&](auto d) { upper[d] = a(k, d < others ? column(d) : k); });
    workers.for_each(a.rows - top, [&](I row) {
      const I i = top + row;
      if (Inverts && i == k) return;
      const Element multiplier = divider.multiplier(a(i, k));
      a(i, k) = Inverts ? -multiplier : multiplier;
      const auto update = [&](I d, const Element& from) {
        a(i, column(d)) = less_product(a(i, column(d)), multiplier, from);
      };
      unrolled<Held>([&](auto d) {
        if (d < others) update(d, upper[d]);
      });
      TESSERA_NO_UNROLL
      for (I d = Held; d < others; ++d) update(d, a(k, column(d)));
    });
    if constexpr (Inverts) {
      workers.barrier();
      workers.for_each(width, [&](I d) {
        a(k, first + d) = divider.multiplier(d == c ? Element(1) : a(k, first + d));
      });
    }
    workers.barrier();
  }
}

/// A panel in the registers of a group of lanes, or of one thread, with `Rows` rows in each. Rows
/// are not moved but relabelled, and stored in their new places at the end.
///
/// It has no branches. It chooses pivots by their leading bits, and takes each to be plain. In the
/// rare panel where that leaves a doubt, it stores nothing.
template <int Width, int Rows, bool Inverts, class Group, class T>
class RegisterPanel {
  /// A slot names one row: r * slots_apart + its thread.
  static constexpr int slots_apart = std::same_as<Group, OneThread> ? 1 : 32;
  static constexpr int slot_bits = greater(std::bit_ceil(unsigned{slots_apart * Rows}), 2) - 1;
  static constexpr int no_row = -1;

 public:
  /// False if it was in doubt.
  template <class I, class Pivots>
  KOKKOS_FORCEINLINE_FUNCTION static bool eliminate(const Group& group, const MatrixRef<T, I> a,
                                                    int first, int width, const Pivots pivots) {
    RegisterPanel panel(group);
    const int top = Inverts ? 0 : first;
    const MatrixRef<T, I> columns = a.columns(first, width);
    panel.load(columns, top);
    const unsigned reach = pivots.cols > 0 ? static_cast<unsigned>(a.rows) : 1;
    unrolled<Width>([&](auto c) {
      if (c >= width) return;
      const int k = first + c;
      const int row = panel.step(c, k, panel.find_pivot(c, k, reach), width);
      if (pivots.cols > 0 && (group.rank == 0 || pivots.col_stride == 0))
        pivots(k, 0) = static_cast<std::remove_pointer_t<decltype(pivots.data)>>(row);
    });
    group.barrier();
    if (group.any(panel.margin_ < slot_bits)) return false;
    panel.store(columns);
    return true;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION explicit RegisterPanel(const Group& group) : group_(group) {}

  /// Past the last row that one is repeated.
  template <class I>
  KOKKOS_FORCEINLINE_FUNCTION void load(const MatrixRef<T, I>& columns, int top) {
    unrolled<Rows>([&](auto r) {
      const int i = top + r * group_.headcount() + group_.rank;
      places_[r] = i < columns.rows ? i : no_row;
      scales_[r] = 1;
      const T* const row = &columns(lesser(columns.rows - 1, i), 0);
      unrolled<Width>(
          [&](auto c) { entries_[r][c] = c < columns.cols ? row[c * columns.col_stride] : T{}; });
    });
  }

  template <class I>
  KOKKOS_FORCEINLINE_FUNCTION void store(const MatrixRef<T, I>& columns) const {
    unrolled<Rows>([&](auto r) {
      if (places_[r] == no_row) return;
      T* const row = &columns(places_[r], 0);
      unrolled<Width>([&](auto c) {
        if (c < columns.cols)
          row[c * columns.col_stride] = Inverts ? entries_[r][c] * scales_[r] : entries_[r][c];
      });
    });
  }

  /// Among the `reach` rows from k on. The leading bits of a size fit in one number with the slot.
  template <class Column>
  KOKKOS_FORCEINLINE_FUNCTION int find_pivot(Column c, int k, unsigned reach) {
    int keys[Rows];
    int best = -1;
    unrolled<Rows>([&](auto r) {
      const T entry = entries_[r][c];
      const int bits = leading_bits(is_complex<T> ? pivot_size(entry) : real_part(entry));
      keys[r] = static_cast<unsigned>(places_[r] - k) < reach
                    ? (bits & (0x7fffffff - slot_bits)) | (r * slots_apart + group_.rank)
                    : -1;
      best = greater(best, keys[r]);
    });
    best = group_.largest(best);
    unrolled<Rows>(
        [&](auto r) { margin_ = lesser(margin_, static_cast<unsigned>(keys[r] ^ best) - 1); });
    return best & slot_bits;
  }

  /// Returns the place that the pivot's row had.
  template <class Column>
  KOKKOS_FORCEINLINE_FUNCTION int step(Column c, int k, int slot, int width) {
    const auto of_pivot_row = [&](const auto& of_row) {
      auto value = of_row(Constant<0>{});
      unrolled<Rows - 1, 1>([&](auto r) { value = slot >= r * slots_apart ? of_row(r) : value; });
      return group_.from(slot, value);
    };
    const Divider<T> divider(of_pivot_row([&](auto r) { return entries_[r][c]; }));
    margin_ = divider.is_plain() ? margin_ : 0;
    const int row = of_pivot_row([&](auto r) { return places_[r]; });
    T multipliers[Rows];  // Zero for the rows that stay as they are.
    unrolled<Rows>([&](auto r) {
      const bool is_pivot = places_[r] == row;
      places_[r] = is_pivot ? k : places_[r] == k ? row : places_[r];
      const bool changes = Inverts ? !is_pivot : places_[r] > k;
      const T multiplier = divider.plain_multiplier(entries_[r][c]);
      multipliers[r] = changes ? multiplier : T{};
      if constexpr (Inverts) {  // The pivot's row is scaled only when it is stored.
        scales_[r] = changes ? scales_[r] : divider.reciprocal();
        entries_[r][c] = changes ? -multiplier : T{1};
      } else {
        entries_[r][c] = changes ? multiplier : entries_[r][c];
      }
    });
    constexpr int together = 4;  // Columns between tests of the width.
    unrolled<ceil_div(Width, together)>([&](auto run) {
      if (Width > 2 * together && run * together >= width) return;
      unrolled<lesser(together, Width - run * together), run * together>([&](auto d) {
        if constexpr (Inverts ? d != int{Column{}} : d > int{Column{}}) {
          const T upper = of_pivot_row([&](auto r) { return entries_[r][d]; });
          unrolled<Rows>([&](auto r) {
            entries_[r][d] = less_product(entries_[r][d], multipliers[r], upper);
          });
        }
      });
    });
    return row;
  }

  const Group& group_;
  T entries_[Rows][Width];
  T scales_[Rows];
  int places_[Rows];
  unsigned margin_ = ~0U;  ///< Below slot_bits once another key had a pivot's leading bits.
};

template <Blocking Cut, bool Inverts, class Workers, class Element, class I, class Pivots>
KOKKOS_FORCEINLINE_FUNCTION void eliminate_panel(const Workers& workers,
                                                 const MatrixRef<Element, I>& a, I first, I width,
                                                 const Pivots& pivots, Info<Element>& info) {
  if constexpr (Cut.own_rows == 0) {
    eliminate_in_memory<Cut.width - 1, Inverts>(workers, a, first, width, pivots, info);
  } else {
    if (workers.leads()) {
      auto group = workers.own_group();
      using Panel = RegisterPanel<Cut.width, Cut.own_rows, Inverts, decltype(group), Element>;
      if (!Panel::eliminate(group, a, static_cast<int>(first), static_cast<int>(width), pivots))
          [[unlikely]] {
        eliminate_in_memory<0, Inverts>(group, a, first, width, pivots, info);
      }
    }
    workers.barrier();
  }
}

}  // namespace tessera::detail::kernel
