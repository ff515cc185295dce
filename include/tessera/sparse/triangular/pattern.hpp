#pragma once

#include "tessera/sparse/triangular/problem.hpp"

namespace tessera::detail::kernel {

struct Span {
  int begin;
  int end;

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return end - begin; }
};

/// The pattern of the factors. Rows are stored in the order in which they are solved, at
/// *positions*. The diagonal blocks come first, then each position's lower blocks, then its upper.
struct Pattern {
  int n;
  int block_size;
  bool coloured;
  bool reversed;
  const int* positions;  ///< Of each row.
  const int* offsets;
  /// Of each block, in the user's numbering, so that a CPU permutes no vector. On a GPU those off
  /// the diagonal are positions, and rise.
  const int* columns;
  const int* sources;  ///< Of each block: its first in A, or -1.
  const int* repeats;  ///< Of each block of A: the next in the same place, or -1. Null if none has.

  KOKKOS_FORCEINLINE_FUNCTION Index area() const { return Index{block_size} * block_size; }
  KOKKOS_FORCEINLINE_FUNCTION int row(int position) const { return columns[position]; }
  /// The blocks of some positions in one triangle. Each position's rise in rank.
  KOKKOS_FORCEINLINE_FUNCTION Span blocks(bool upper, int position, int count = 1) const {
    const int* const at = offsets + (upper ? n : 0) + position;
    return {at[0], at[count]};
  }
  /// A row's place in the order that defines the triangles. Levels only reorder independent rows.
  KOKKOS_FORCEINLINE_FUNCTION int rank(int row) const {
    return coloured ? positions[row] : reversed ? n - 1 - row : row;
  }

  /// Calls update(target, left, right) for each product of blocks that elimination adds to a
  /// position's row. No `left` is a later `target`.
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_update(int position, Elimination elimination,
                                                   const Update& update) const {
    const Span lower = blocks(false, position);
    const int own_rank = rank(row(position));
    for (int left = lower.begin; left < lower.end; ++left) {
      const Span pivot_row = blocks(true, positions[columns[left]]);
      Span before{left + 1, lower.end};
      Span after = blocks(true, position);
      // Each side skips to the other's next block, so the shorter of the two rows sets the cost.
      for (Span rights = pivot_row; rights.size() > 0;) {
        const int offered = rank(columns[rights.begin]);
        int target = position;
        if (offered > own_rank) {
          if (elimination == Elimination::diagonal || !skip_to(after, offered)) break;
          target = after.begin;
        } else if (offered < own_rank && elimination != Elimination::diagonal &&
                   skip_to(before, offered)) {
          target = before.begin;
        }
        const int wanted = rank(columns[target]);
        wanted == offered ? update(target, left, rights.begin++) : void(skip_to(rights, wanted));
      }
    }
  }

 private:
  /// Drops the blocks of lesser rank. Returns whether any is left. Its steps double, since
  /// most are short but a row may be very long.
  KOKKOS_FORCEINLINE_FUNCTION bool skip_to(Span& span, int wanted) const {
    while (span.begin < span.end && rank(columns[span.begin]) < wanted) {
      ++span.begin;
      for (Index step = 8; step < span.size() && rank(columns[span.begin + step]) < wanted;
           step *= 2) {
        span.begin += static_cast<int>(step);
      }
    }
    return span.size() > 0;
  }
};

/// The values that go with a pattern: column-major blocks of F, from a matrix of T.
template <class T, class F>
struct Factoring {
  Pattern pattern;
  Recipe recipe;
  const T* source;
  bool source_is_row_major;
  F* values;
  int* first_failure;  ///< A position.

  KOKKOS_FORCEINLINE_FUNCTION F* block(int k) const { return values + k * pattern.area(); }

  /// Entry (i, j) of A's first block in the place of block k.
  KOKKOS_FORCEINLINE_FUNCTION T first_term(int k, int i, int j) const {
    const int from = pattern.sources[k];
    return from >= 0 ? term(from, i, j) : T{};
  }

  /// What that entry is before elimination, given its first term.
  KOKKOS_FORCEINLINE_FUNCTION F initial_entry(int k, int i, int j, T sum) const {
    const bool diagonal = k < pattern.n;
    if (diagonal && recipe.unit && i == j) return F(1);
    if (diagonal && (i < j ? !recipe.pivot_upper : i > j && !recipe.pivot_lower)) return F(0);
    if (pattern.repeats && pattern.sources[k] >= 0) {
      for (int from = pattern.sources[k]; (from = pattern.repeats[from]) >= 0;)
        sum += term(from, i, j);
    }
    if (!diagonal) return static_cast<F>(sum);
    if (recipe.relaxation != 1) sum /= static_cast<real_t<T>>(recipe.relaxation);
    return finite_or_nan(static_cast<F>(sum));
  }

  /// An infinite pivot would pass, and a NaN does not.
  KOKKOS_FORCEINLINE_FUNCTION static F finite_or_nan(F entry) {
    return entry + entry * real_t<F>{};
  }

  /// Whether each block starts as a plain copy of its first in A, but for a recipe's diagonal.
  KOKKOS_FORCEINLINE_FUNCTION bool copies_blocks() const {
    return std::same_as<T, F> && !pattern.repeats;
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_failure(int position) const {
    Kokkos::atomic_min(first_failure, position);
  }

  /// Sets an entry of a position's finished factors.
  KOKKOS_FORCEINLINE_FUNCTION void store(int position, F& entry, F value) const {
    entry = value;
    if (!is_finite(value)) note_failure(position);
  }

  KOKKOS_FORCEINLINE_FUNCTION const T& term(int from, int i, int j) const {
    const int b = pattern.block_size;
    return source[from * pattern.area() + (source_is_row_major ? i * b + j : j * b + i)];
  }
};

/// Forward: z = scale D^-1 r - D^-1 L z. Backward: z = z - D^-1 U z.
template <class T, class F>
struct RowSweep {
  Pattern pattern;
  const F* values;
  bool backward;
  real_t<T> scale;
  MatrixRef<const T> r;
  MatrixRef<T> z;
  /// Whether the inverse pivots have entries below and above their diagonals. Absent ones must not
  /// carry a NaN of r to other unknowns.
  bool pivot_lower = true;
  bool pivot_upper = true;

  /// The columns that row i of an inverse pivot has.
  KOKKOS_FORCEINLINE_FUNCTION Span pivot_columns(int i) const {
    return {pivot_lower ? 0 : i, pivot_upper ? pattern.block_size : i + 1};
  }
};

}  // namespace tessera::detail::kernel
