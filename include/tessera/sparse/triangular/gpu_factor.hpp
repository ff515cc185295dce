#pragma once

#include "tessera/dense/driver/tuning.hpp"
#include "tessera/dense/lu/single.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/sparse/triangular/chunks.hpp"

namespace tessera::detail::kernel {

/// A GPU factors in one launch. A team copies the blocks of a chunk from A, and then some lanes for
/// each row eliminate, invert its pivot and scale the rest. The pivots lie in scratch if `Staged`;
/// otherwise a chunk is one row.
template <class T, class F, bool Staged>
struct FactorChunks {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = sizeof(F) < 16 ? 2 : 1;
  static constexpr Blocking cut = Staged ? Blocking{4, 3, 2, 2} : arch::plain_blocking;

  Factoring<T, F> factoring;
  int lanes;  ///< Of a row: a power of two. Beyond a warp they are the whole team.
  int threads;
  const Chunk* chunks;
  Turns turns;
  int* finished;  ///< Of each position: the last `round` in which its upper blocks became final.
  int round;
  int b = factoring.pattern.block_size;
  SmallDivisor by_b{b};
  int lane_bits = std::countr_zero(static_cast<unsigned>(lanes));

  /// In scratch a row has its pivot block, and then its swaps.
  KOKKOS_FORCEINLINE_FUNCTION static int spacing_of(int size) {
    return size * ((size | 1) + 1) | 1;
  }
  Index scratch_bytes() const {
    return Turns::scratch_bytes + (Staged ? Index{sizeof(F)} * spacing_of(b) * (threads / lanes)
                                          : Index{16} * threads + Index{sizeof(int)} * b);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    turns.for_each(team, [&](Index turn) {
      Team rest = team;
      rest.scratch = static_cast<char*>(team.scratch) + Turns::scratch_bytes;
      if constexpr (Staged) {
        factor(rest, Lanes<Team>{rest, lanes, team.rank & (lanes - 1)}, chunks[turn]);
      } else {
        factor(rest, TeamThreads<Team>(rest, threads), chunks[turn]);
      }
    });
  }

 private:
  /// An entry among consecutive column-major blocks.
  struct Place {
    int k;
    int j;
    int i;
  };

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(int entry, int first_block = 0) const {
    const int column = entry / by_b;
    const int k = column / by_b;
    return {first_block + k, column - k * b, entry - column * b};
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(Place& place, const Place& step) const {
    place.i += step.i;
    place.j += step.j + (place.i >= b ? 1 : 0);
    place.k += step.k + (place.j >= b ? 1 : 0);
    place.i -= place.i >= b ? b : 0;
    place.j -= place.j >= b ? b : 0;
  }

  template <class Team, class Workers>
  KOKKOS_FORCEINLINE_FUNCTION void factor(const Team& team, const Workers& workers,
                                          const Chunk chunk) const {
    const Pattern& pattern = factoring.pattern;
    F* const scratch = static_cast<F*>(team.scratch);
    const auto pivot_of = [&](int position) -> MatrixRef<F, int> {
      if (!Staged) return {factoring.block(position), b, b, 1, b};
      return {scratch + (position - chunk.first) * spacing_of(b), b, b, 1, b | 1};
    };
    const Span own_rows{chunk.first, chunk.first + chunk.rows};
    load(team.rank, own_rows, [&](const Place& at) -> F& { return pivot_of(at.k)(at.i, at.j); });
    TESSERA_NO_UNROLL
    for (int upper = 0; upper < 2 && factoring.recipe.lower; ++upper) {
      load(team.rank, pattern.blocks(upper != 0, chunk.first, chunk.rows),
           [&](const Place& at) -> F& { return factoring.block(at.k)[at.j * b + at.i]; });
    }
    team.barrier();

    const int position = chunk.first + (team.rank >> lane_bits);
    const int lane = team.rank & (lanes - 1);
    const bool present = position < own_rows.end;
    const auto blocks = [&](bool upper) {
      return present && factoring.recipe.lower ? pattern.blocks(upper, position) : Span{};
    };
    // The rows of a warp keep in step.
    const auto any = [&](bool holds) { return Staged ? team.any(holds) : holds; };
    const MatrixRef<F, int> pivot = pivot_of(position);
    const bool eliminates = factoring.recipe.elimination != Elimination::none;
    TESSERA_NO_UNROLL
    for (Span lower = blocks(false); eliminates && any(lower.size() > 0); ++lower.begin) {
      if (lower.size() > 0) eliminate(lane, position, pivot, lower, blocks(true));
      workers.barrier();
    }

    int* const swaps = Staged ? reinterpret_cast<int*>(pivot.data + b * pivot.col_stride)
                              : static_cast<int*>(team.scratch) + 4 * threads;
    const auto info = Invert::run<cut>(workers, pivot, 0, MatrixRef<int, int>{swaps, b, 1, 1, 1});
    if (present && lane == 0 && info.of[0] != 0) factoring.note_failure(position);
    workers.barrier();
    TESSERA_NO_UNROLL
    for (int upper = 1; upper >= 0 && factoring.recipe.lower; --upper) {
      const Span span = blocks(upper != 0);
      TESSERA_NO_UNROLL
      for (Index column = 0; any(column < Index{span.size()} * b); column += columns_at_once()) {
        scale(workers, lane, pivot, factoring.block(span.begin) + column * b,
              count_before(Index{span.size()} * b, column, columns_at_once()));
      }
      workers.barrier();
      if (eliminates && upper != 0 && present && lane == 0)
        arch::signal(finished + position, round);
    }

    if constexpr (Staged) {
      team.barrier();
      const Place step = place_of(threads);
      F* entry = factoring.block(chunk.first) + team.rank;
      for (Place at = place_of(team.rank, chunk.first); at.k < own_rows.end; entry += threads) {
        *entry = pivot_of(at.k)(at.i, at.j);
        advance(at, step);
      }
    }
  }

  template <class Target>
  KOKKOS_FORCEINLINE_FUNCTION void load(int rank, Span blocks, const Target& target) const {
    constexpr int loads = 4;
    const Place step = place_of(threads);
    TESSERA_NO_UNROLL
    for (Place next = place_of(rank, blocks.begin); next.k < blocks.end;) {
      Place at[loads];
      T terms[loads];
      unrolled<loads>([&](auto u) {
        at[u] = next;
        terms[u] = factoring.first_term(lesser(next.k, blocks.end - 1), next.i, next.j);
        advance(next, step);
      });
      unrolled<loads>([&](auto u) {
        if (at[u].k < blocks.end)
          target(at[u]) = factoring.initial_entry(at[u].k, at[u].i, at[u].j, terms[u]);
      });
    }
  }

  /// Applies the first of the `lower` blocks. A lane takes a scalar row of each product.
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(int lane, int position, const MatrixRef<F, int>& pivot,
                                             Span lower, Span upper) const {
    const Pattern& pattern = factoring.pattern;
    const int earlier = pattern.columns[lower.begin];
    const Span pivot_row = pattern.blocks(true, earlier);
    TESSERA_NO_UNROLL
    for (Index item = lane; item < Index{pivot_row.size()} * b; item += lanes) {
      const auto [offset, i] = divide(item, b);
      const int right = pivot_row.begin + static_cast<int>(offset);
      const int wanted = pattern.columns[right];
      MatrixRef<F, int> target = pivot;
      if (wanted != position) {
        if (factoring.recipe.elimination == Elimination::diagonal) continue;
        const Span side = wanted < position ? lower : upper;
        const auto k =
            static_cast<int>(first_not_below(pattern.columns, side.begin, side.end, wanted));
        if (k == side.end || pattern.columns[k] != wanted) continue;
        target = {factoring.block(k), b, b, 1, b};
      }
      arch::await_signal(finished + earlier, round);
      add_product(factoring.block(lower.begin) + i, factoring.block(right), target.data + i,
                  target.col_stride);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_product(const F* row, const F* block, F* sums,
                                               int pitch) const {
    constexpr int width = 4;
    TESSERA_NO_UNROLL
    for (int first = 0; first < b; first += width) {
      const auto column = [&](int w) { return lesser(first + w, b - 1); };
      F own[width];
      unrolled<width>([&](auto w) { own[w] = sums[column(w) * pitch]; });
      for (int j = 0; j < b; ++j) {
        unrolled<width>([&](auto w) {
          own[w] = multiply_add(row[Index{j} * b], block[column(w) * b + j], own[w]);
        });
      }
      unrolled<width>([&](auto w) { sums[Index{column(w)} * pitch] = own[w]; });
    }
  }

  /// Entries that a lane holds while it scales. The lanes must hold a whole column.
  static constexpr int held = Staged ? 4 : largest_factored_block / max_threads;
  KOKKOS_FORCEINLINE_FUNCTION int columns_at_once() const { return held * lanes / by_b; }

  /// Multiplies some columns by the negated inverse, in place.
  template <class Workers>
  KOKKOS_FORCEINLINE_FUNCTION void scale(const Workers& workers, int lane,
                                         const MatrixRef<F, int>& inverse, F* columns,
                                         int count) const {
    F sums[held] = {};
    int tops[held];
    unrolled<held>([&](auto u) { tops[u] = (lane + u * lanes) / by_b * b; });
    for (int j = 0; j < b; ++j) {
      unrolled<held>([&](auto u) {
        if (tops[u] < count * b)
          sums[u] =
              less_product(sums[u], inverse(lane + u * lanes - tops[u], j), columns[tops[u] + j]);
      });
    }
    workers.barrier();
    unrolled<held>([&](auto u) {
      if (tops[u] < count * b) columns[lane + u * lanes] = sums[u];
    });
  }
};

}  // namespace tessera::detail::kernel
