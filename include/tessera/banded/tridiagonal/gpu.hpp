#pragma once

#include "tessera/banded/tridiagonal/segments.hpp"

namespace tessera::detail::kernel {

/// Moves the pieces of a team's lines, where the line is the faster index of the rank. If an
/// array's lines are contiguous, `Rows` neighbouring threads read each one's piece together, and
/// `settle` then transposes what they hold.
template <class Team, int Rows>
struct TeamPieces {
  const Team& team;
  int line_bits;
  Index slab;
  Index first_line;
  Index column;
  Index top;  ///< The first row of the team's.

  KOKKOS_FORCEINLINE_FUNCTION int line_of(int rank) const { return rank & ((1 << line_bits) - 1); }
  KOKKOS_FORCEINLINE_FUNCTION Index first_row() const {
    return top + static_cast<Index>(team.rank >> line_bits) * Rows;
  }

  template <class Entry, class T>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Lines<Entry>& lines, Index length, T (&piece)[Rows],
                                        int absent) const {
    unrolled<Rows>([&](auto c) { piece[c] = static_cast<real_t<T>>(absent); });
    for_each(lines, length, [&](auto c, int /*line*/, const T& entry) { piece[c] = entry; });
  }

  /// Only the lines that are `wanted`.
  template <class T, class Wanted>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Lines<T>& lines, Index length, T (&piece)[Rows],
                                         const Wanted& wanted) const {
    settle(lines, piece);
    for_each(lines, length, [&](auto c, int line, T& entry) {
      if (wanted(line)) entry = piece[c];
    });
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T entry(const Lines<const T>& lines, Index length, Index i) const {
    const BatchRef<const T> own = lines.from(slab, first_line + line_of(team.rank));
    return own.count > 0 && i < length ? own(i, 0) : T{};
  }

  template <class Entry, class T>
  KOKKOS_FORCEINLINE_FUNCTION void settle(const Lines<Entry>& lines, T (&piece)[Rows]) const {
    if (!transposes(lines)) return;
    const int lane = team.rank % Rows;
    // A warp keeps to its own part of scratch, whatever the type.
    T* const square =
        reinterpret_cast<T*>(static_cast<char*>(team.scratch) + (team.rank - lane) * scratch_bytes);
    unrolled<Rows>([&](auto c) { square[c * (Rows + 1) + lane] = piece[c]; });
    team.warp_barrier();
    unrolled<Rows>([&](auto c) { piece[c] = square[lane * (Rows + 1) + c]; });
    team.warp_barrier();
  }

  static constexpr int scratch_bytes = (Rows + 1) * (64 / Rows);  ///< For each thread.

 private:
  template <class Entry>
  KOKKOS_FORCEINLINE_FUNCTION static bool transposes(const Lines<Entry>& lines) {
    return lines.row_stride < lines.batch_stride || lines.count == 1;
  }

  template <class Entry, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Lines<Entry>& lines, Index length,
                                            const Visit& visit) const {
    const BatchRef<Entry> own = lines.from(slab, first_line);
    Entry* const corner =
        own.data + top * own.row_stride + (own.cols > 1 ? column * own.col_stride : 0);
    const int lines_left = count_before(own.count, 0, 1 << line_bits);
    const int rows_left = count_before(length, top, 1 << 30);
    const int rank = arch::afresh(team.rank);
    unrolled<Rows>([&](auto c) {
      const int swap = transposes(lines) ? c - rank % Rows : 0;
      const int line = line_of(rank + swap);
      const int i = ((rank + swap) >> line_bits) * Rows + c - swap;
      if (line < lines_left && i < rows_left)
        visit(c, line, corner[line * own.batch_stride + i * own.row_stride]);
    });
  }
};

/// A team takes one segment of a few lines, with a thread for each piece.
template <class Problem>
struct SegmentTeams {
  using T = std::remove_pointer_t<decltype(Problem::b.data)>;
  using Span = typename Piece<Problem>::Span;
  static constexpr int rows = piece_rows<T>;
  static constexpr int max_threads = sizeof(T) < 16 ? 512 : 256;  // As scratch allows.
  static constexpr int min_teams = 1;
  static constexpr int most_lines = 128;
  static constexpr int thread_bytes =
      greater(int{sizeof(Span)}, TeamPieces<int, rows>::scratch_bytes);

  Segments<Problem> segments;
  int line_bits;
  int threads = ceil_div(segments.pieces << line_bits, arch::warp_lanes) * arch::warp_lanes;
  Index groups = ceil_div(segments.problem.b.count, 1 << line_bits);  ///< In a slab.

  template <class Exec>
  void launch(const Exec& exec) const {
    const auto& b = segments.problem.b;
    launch_teams("tessera::tridiagonal::segments", exec,
                 {b.cols * groups * segments.per_line * b.slabs(), threads,
                  Index{threads} * thread_bytes + most_lines},
                 *this);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Problem& problem = segments.problem;
    Index rest = team.index;
    const auto digit = [&](Index base) {
      const Index whole = rest;
      rest = index_quotient(whole, base);
      return whole - rest * base;
    };
    const Index column = digit(problem.b.cols);
    const Index first_line = digit(groups) << line_bits;
    const auto segment = static_cast<int>(digit(segments.per_line));
    const Index top = Index{segment} * segments.rows_each;
    const TeamPieces<Team, rows> access{team, line_bits, rest, first_line, column, top};
    Piece<Problem> piece;
    const Span own = piece.load(problem, access);

    const SpanTree<Span> tree{static_cast<Span*>(team.scratch),
                              ceil_div(count_before(problem.b.rows, top, segments.rows_each), rows),
                              line_bits};
    bool* const safe = static_cast<bool*>(team.scratch) + Index{threads} * thread_bytes;
    const TeamThreads<Team> workers(team, threads);
    team.barrier();  // The spans take the place of the transposes.
    tree.spans[team.rank] = own;
    team.barrier();
    tree.join(workers);
    const bool leads = team.rank < count_before(problem.b.count, first_line, 1 << line_bits);
    const Index p = rest * problem.b.count + first_line + team.rank;
    if (leads) {
      segments.exchange(tree.spans[team.rank], p, column, segment);
      safe[team.rank] = tree.spans[team.rank].is_safe();
    }
    if (segments.pass == Segments<Problem>::Pass::first) return;
    team.barrier();
    tree.split(workers);
    piece.finish(tree.spans[team.rank].ends);
    team.barrier();
    access.store(problem.b, problem.b.rows, piece.x, [&](int line) { return safe[line]; });
    if (leads && segment == 0) segments.conclude(safe[team.rank], p, column);
  }
};

/// pttrf with a thread for each matrix, which passes through its registers piece by piece.
template <class T>
struct StreamedPttrf {
  static constexpr int rows = piece_rows<T>;
  static constexpr int line_bits = 6;
  static constexpr int max_threads = 1 << line_bits;
  static constexpr int min_teams = 1;

  Lines<real_t<T>> d;
  Lines<T> e;
  BatchRef<int> info;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Index first_line = team.index << line_bits;
    const auto all = [](int /*line*/) { return true; };
    real_t<T> owed = 0;
    int status = 0;
    for (Index top = 0; top < d.rows; top += rows) {
      const TeamPieces<Team, rows> access{team, line_bits, 0, first_line, 0, top};
      real_t<T> pivots[rows];
      T below[rows];
      access.load(d, d.rows, pivots, 1);
      access.load(e, d.rows - 1, below, 0);
      access.settle(d, pivots);
      access.settle(e, below);
      unrolled<rows>([&](auto c) {
        if (status != 0 || top + c >= d.rows) return;
        pivots[c] -= owed;
        if (!(pivots[c] > 0)) {
          status = static_cast<int>(top + c + 1);
          return;
        }
        const T entry = below[c];
        below[c] = entry / pivots[c];
        owed = real_part(below[c] * conj_if(true, entry));
      });
      access.store(d, d.rows, pivots, all);
      access.store(e, d.rows - 1, below, all);
    }
    if (first_line + team.rank < d.count) info[first_line + team.rank](0, 0) = status;
  }
};

struct GpuTridiagonal {
  template <class Exec, class T>
  static void run(const Exec& exec, const PttrfProblem<T>& problem, const Options& /*options*/) {
    using Kernel = StreamedPttrf<T>;
    launch_teams("tessera::tridiagonal::factor", exec,
                 {ceil_div(problem.count(), Kernel::max_threads), Kernel::max_threads,
                  Index{Kernel::max_threads} * TeamPieces<int, Kernel::rows>::scratch_bytes},
                 Kernel{{problem.d}, {problem.e}, problem.info});
  }

  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    using Kernel = SegmentTeams<Problem>;
    const auto& b = problem.b;
    if (b.empty() || problem.count() == 0) return EachMember::run(exec, problem);
    const Index pieces = ceil_div(b.rows, Kernel::rows);
    // Interleaved lines go together to fill 64 bytes, or half of that if it saves the second pass.
    const Index run =
        b.batch_stride < b.row_stride ? lesser(64 / Index{sizeof(*b.data)}, b.count) : 1;
    auto lines = static_cast<int>(std::bit_ceil(static_cast<unsigned>(run)));
    if (lines * pieces > Kernel::max_threads && lines / 2 * pieces <= Kernel::max_threads)
      lines = greater(lines / 2, 1);
    // Small teams wait least for their trees.
    constexpr int small_team = 128;
    while (2 * pieces * lines <= small_team && lines < b.count) lines *= 2;
    const auto own_pieces =
        static_cast<int>(lines * pieces <= Kernel::max_threads ? pieces : 2 * small_team / lines);
    Segments<Problem>{problem, own_pieces}.run(exec, [&](const Segments<Problem>& segments) {
      Kernel{segments, std::countr_zero(static_cast<unsigned>(lines))}.launch(exec);
    });
  }
};

}  // namespace tessera::detail::kernel
