#pragma once

#include "tessera/banded/tridiagonal/segments.hpp"
#include "tessera/banded/tridiagonal/team_pieces.hpp"
#include "tessera/exec/lanes.hpp"

namespace tessera::detail::kernel {

/// A team takes one segment of a few lines, with a thread for each piece.
template <class Problem>
struct SegmentTeams {
  using T = std::remove_pointer_t<decltype(Problem::b.data)>;
  using Span = typename Piece<Problem>::Span;
  static constexpr int rows = piece_rows<T>;
  static constexpr int most_threads = sizeof(T) < 16 ? 512 : 256;  // As scratch allows.
  /// A substitution gains from the half more threads that fit if its registers are capped.
  static constexpr int max_threads =
      most_threads * (std::same_as<Span, SubstitutionSpan<T>> ? 3 : 2) / 2;
  static constexpr int min_teams = 1;
  static constexpr int most_lines = 128;
  static constexpr int thread_bytes =
      greater(int{sizeof(Span)}, TeamPieces<int, rows>::scratch_bytes);

  Segments<Problem> segments;
  int line_bits;
  int threads = ceil_div(segments.pieces << line_bits, arch::warp_lanes) * arch::warp_lanes;
  Index groups = ceil_div(segments.problem.b.count, 1 << line_bits);  ///< In a slab.
  PieceWalks<rows> walks = Piece<Problem>::with_operands(
      segments.problem,
      [this](const auto&... lines) { return PieceWalks<rows>{{{lines, line_bits}...}}; });

  template <class Exec>
  void launch(const Exec& exec) const {
    const auto& b = segments.problem.b;
    launch_lean_teams("tessera::tridiagonal::segments", exec,
                      {b.cols * groups * segments.per_line * b.slabs(), threads,
                       Index{threads} * thread_bytes + Index{sizeof(Shared)}},
                      *this);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Problem& problem = segments.problem;
    const int own_bytes = threads * thread_bytes;
    auto& shared = *reinterpret_cast<Shared*>(static_cast<char*>(team.scratch) + own_bytes);
    const auto access = [&](const Place& at) {
      return TeamPieces<Team, rows>{team,          walks,     line_bits, at.slab,
                                    at.first_line, at.column, top_of(at)};
    };
    const Place start = place_of(team.index);
    if (team.rank == 0) shared.place = start;
    Piece<Problem> piece;
    const Span own = piece.load(problem, access(start));
    team.barrier();  // The spans take the place of the transposes.

    const Place& at = shared.place;
    const SpanTree<Span> tree{
        static_cast<Span*>(team.scratch),
        ceil_div(count_before(problem.b.rows, top_of(at), segments.rows_each), rows), line_bits};
    const Lanes<Team> workers{team, threads, with_warps_rotated(team, threads).rank};
    tree.spans[team.rank] = own;
    team.barrier();
    tree.join(workers);
    const auto as_leader = [&](const auto& act) {
      if (team.rank < 1 << line_bits && at.first_line + team.rank < problem.b.count)
        act(at.slab * problem.b.count + at.first_line + team.rank);
    };
    as_leader([&](Index p) {
      segments.exchange(tree.spans[team.rank], p, at.column, at.segment);
      shared.safe[team.rank] = tree.spans[team.rank].is_safe();
    });
    if (segments.pass == Segments<Problem>::Pass::first) return;
    team.barrier();
    tree.split(workers);
    piece.finish(tree.spans[team.rank].ends);
    team.barrier();
    access(at).store(0, problem.b, problem.b.rows, piece.x,
                     [&](int line) { return shared.safe[line]; });
    as_leader([&](Index p) {
      if (at.segment == 0) segments.conclude(shared.safe[team.rank], p, at.column);
    });
  }

 private:
  struct Place {
    Index column;
    Index first_line;
    int segment;
    Index slab;
  };

  /// It follows the threads' own scratch.
  struct Shared {
    Place place;  ///< Registers are too scarce to keep it.
    bool safe[most_lines];
  };

  KOKKOS_FORCEINLINE_FUNCTION Index top_of(const Place& at) const {
    return Index{at.segment} * segments.rows_each;
  }

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(Index rest) const {
    const auto digit = [&](Index base) {
      const Index whole = rest;
      if (base > 1) rest = whole < base ? 0 : index_quotient(whole, base);
      return whole - rest * base;
    };
    return {digit(segments.problem.b.cols), digit(groups) << line_bits,
            static_cast<int>(digit(segments.per_line)), rest};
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
  PieceWalks<rows> walks{{{d, line_bits}, {e, line_bits}}};

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Index first_line = team.index << line_bits;
    const auto all = [](int /*line*/) { return true; };
    LdlDescent<T> descent;
    int status = 0;
    for (Index top = 0; top < d.rows; top += rows) {
      const TeamPieces<Team, rows> access{team, walks, line_bits, 0, first_line, 0, top};
      real_t<T> pivots[rows];
      T below[rows];
      access.load(0, d, d.rows, pivots, 1);
      access.load(1, e, d.rows - 1, below, 0);
      access.settle(0, pivots);
      access.settle(1, below);
      unrolled<rows>([&](auto c) {
        if (status != 0 || top + c >= d.rows) return;
        if (descent.form_pivot(pivots[c])) return descent.eliminate(pivots[c], below[c]);
        status = static_cast<int>(top + c + 1);
      });
      access.store(0, d, d.rows, pivots, all);
      access.store(1, e, d.rows - 1, below, all);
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
    if (lines * pieces > Kernel::most_threads && lines / 2 * pieces <= Kernel::most_threads)
      lines = greater(lines / 2, 1);
    // Small teams wait least for their trees.
    constexpr int small_team = 128;
    while (2 * pieces * lines <= small_team && lines < b.count) lines *= 2;
    const auto own_pieces =
        static_cast<int>(lines * pieces <= Kernel::most_threads ? pieces : 2 * small_team / lines);
    Segments<Problem>{problem, own_pieces}.run(exec, [&](const Segments<Problem>& segments) {
      Kernel{segments, std::countr_zero(static_cast<unsigned>(lines))}.launch(exec);
    });
  }
};

}  // namespace tessera::detail::kernel
