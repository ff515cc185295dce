#pragma once

#include "tessera/banded/cholesky/problem.hpp"
#include "tessera/banded/cholesky/tuning.hpp"
#include "tessera/exec/launch.hpp"

namespace tessera::detail::kernel {

/// pbtrs on a GPU for narrow, short systems, in one pass over memory. A team keeps a few whole
/// systems in registers, and each thread a piece of one.
///
/// A piece needs only a baton of kd numbers from the one before. At first all pieces run at once,
/// with batons of zeros and then with the batons just made. If a round changes none, they are the
/// very batons that running in order would give. That happens soon where the diagonal dominates,
/// since a piece then forgets its baton. Otherwise the pieces go on to run in order.
///
/// With L = M D, where M has a unit diagonal, the pieces form M first and divide by D twice between
/// the sweeps. A round then waits for just one multiply-add per column.
template <class T, arch::Relay Shape>
struct RelaySolve {
  static constexpr int max_threads = arch::max_band_threads;
  static constexpr int min_teams = Shape.min_teams;
  static constexpr int width = Shape.width;
  static constexpr int columns = Shape.columns;
  static constexpr int warp = 32;
  /// Unless the batch is interleaved, this many neighbouring threads read 64 bytes of each one's
  /// piece together, and then transpose what they hold.
  static constexpr int square = 64 / sizeof(T);
  static_assert(columns % square == 0 && columns >= width);

  BandSweeps<T> problem;
  int systems;  ///< Of a team: a power of two.
  int system_bits = std::countr_zero(static_cast<unsigned>(systems));
  int pieces = static_cast<int>(ceil_div(problem.ab.n(), columns));
  BatchRef<const T> bands = problem.ab.all_lower();
  bool transposes = !bands.interleaved();
  /// Scratch holds two sets of batons, or the squares, and then two marks.
  int marks_place = threads() * greater(2 * width, transposes ? square + 1 : 0);

  Index teams() const { return ceil_div(problem.count(), systems); }
  KOKKOS_FORCEINLINE_FUNCTION int threads() const {
    return ceil_div(systems * pieces, warp) * warp;
  }
  Index scratch_bytes() const { return (marks_place + 2) * Index{sizeof(T)}; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int piece = team.rank >> system_bits;
    T x[columns] = {};
    T factor[width + 1][columns];  // Row 0 is 1 / D.
    load(team, x, factor);

    // Downwards, a baton is what the next kd rows are owed.
    relay(team, piece, -systems, [&](T* baton, bool settled) {
      TESSERA_UNROLL
      for (int c = 0; c < columns; ++c) {
        const T y = x[c] + baton[0];
        TESSERA_UNROLL
        for (int d = 1; d <= width; ++d)
          baton[d - 1] = multiply_add(-factor[d][c], y, d < width ? baton[d] : T{});
        if (settled) x[c] = y * real_part(factor[0][c]) * real_part(factor[0][c]);
      }
    });
    // Upwards, it is the last kd unknowns.
    relay(team, pieces - 1 - piece, systems, [&](T* baton, bool settled) {
      TESSERA_UNROLL
      for (int c = columns - 1; c >= 0; --c) {
        T y = x[c];
        TESSERA_UNROLL
        for (int d = width; d > 0; --d) {
          y = multiply_add(-conj_if(true, factor[d][c]), baton[d - 1], y);
          baton[d - 1] = d > 1 ? baton[d - 2] : y;
        }
        if (settled) x[c] = y;
      }
    });

    transpose(team, x);
    for_each_place(team, [&](int c, int system, int j, int left) {
      if (left > 0) at(team, problem.b, system, j, 0) = x[c];
    });
  }

 private:
  /// Calls visit(c, matrix, column, columns from there on) for each entry c that a thread moves.
  template <class Team, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_place(const Team& team, const Visit& visit) const {
    const int rank = arch::afresh(team.rank);  // Or the addresses would stay in registers.
    const int present = count_before(problem.count(), team.index * systems, systems);
    TESSERA_UNROLL
    for (int c = 0; c < columns; ++c) {
      const int swap = transposes ? c % square - rank % square : 0;
      const int system = (rank + swap) & (systems - 1);
      const int j = ((rank + swap) >> system_bits) * columns + c - swap;
      visit(c, system, j, system < present ? static_cast<int>(bands.cols) - j : 0);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void transpose(const Team& team, T* piece) const {
    if (!transposes) return;
    const int lane = team.rank % square;
    T* const entries = static_cast<T*>(team.scratch) + (team.rank - lane) * (square + 1);
    TESSERA_UNROLL
    for (int first = 0; first < columns; first += square) {
      TESSERA_UNROLL
      for (int c = 0; c < square; ++c) entries[c * (square + 1) + lane] = piece[first + c];
      team.warp_barrier();
      TESSERA_UNROLL
      for (int c = 0; c < square; ++c) piece[first + c] = entries[lane * (square + 1) + c];
      team.warp_barrier();
    }
  }

  /// Entry (i, j) of one of a team's matrices. The strides fit an int.
  template <class Team, class Entry>
  KOKKOS_FORCEINLINE_FUNCTION Entry& at(const Team& team, const BatchRef<Entry>& batch, int system,
                                        int i, int j) const {
    return (batch.data +
            team.index * systems *
                batch.batch_stride)[Index{system} * static_cast<int>(batch.batch_stride) +
                                    Index{i} * static_cast<int>(batch.row_stride) +
                                    Index{j} * static_cast<int>(batch.col_stride)];
  }

  /// Past the end of a matrix lies the identity.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION T entry(const Team& team, int system, int d, int j, int left) const {
    if (d >= left) return d == 0 ? 1 : 0;
    return conj_if(problem.first.conjugate, at(team, bands, system, d, j));
  }

  template <class Team, class Factor>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, T* x, Factor& factor) const {
    for_each_place(team, [&](int c, int system, int j, int left) {
      if (left > 0) x[c] = at(team, problem.b, system, j, 0);
      TESSERA_UNROLL
      for (int d = 0; d <= width; ++d) factor[d][c] = entry(team, system, d, j, left);
    });
    TESSERA_UNROLL
    for (int c = 0; c < columns; ++c) {
      const real_t<T> reciprocal = 1 / real_part(factor[0][c]);
      TESSERA_UNROLL
      for (int d = 0; d <= width; ++d)
        factor[d][c] = d == 0 ? T(reciprocal) : factor[d][c] * reciprocal;
    }
    TESSERA_UNROLL
    for (int d = 0; d <= width; ++d) transpose(team, factor[d]);
    transpose(team, x);
  }

  /// Calls run(baton, false) a few times, and then run(baton, true) with the right baton. It comes
  /// from the rank that is `source` away, and has passed `turn` pieces.
  template <class Team, class Run>
  KOKKOS_FORCEINLINE_FUNCTION void relay(const Team& team, int turn, int source,
                                         const Run& run) const {
    T* own = static_cast<T*>(team.scratch) + team.rank;
    int other = threads() * width;
    T baton[width] = {};
    const auto receive = [&] {
      TESSERA_UNROLL
      for (int d = 0; d < width; ++d) baton[d] = turn > 0 ? own[source + d * threads()] : T{};
    };
    // A round that changes a baton leaves its number in one of the marks.
    int* const marks = reinterpret_cast<int*>(static_cast<T*>(team.scratch) + marks_place);
    if (team.rank < 2) marks[team.rank] = 0;
    team.barrier();

    int settled = 1;  // Pieces whose baton is right.
    TESSERA_NO_UNROLL
    for (; settled < pieces && settled <= arch::relay_rounds; own += other, other = -other) {
      run(baton, false);
      bool changed = settled == 1;
      TESSERA_UNROLL
      for (int d = 0; d < width; ++d) {
        if (settled > 1) changed |= baton[d] != own[other + d * threads()];
        own[d * threads()] = baton[d];
      }
      if (changed) marks[settled % 2] = settled;
      team.barrier();
      receive();
      settled = marks[settled % 2] == settled ? settled + 1 : pieces;
    }
    TESSERA_NO_UNROLL
    for (int last = settled - 1; last < pieces; ++last) {
      if (last == greater(turn, settled - 1)) {
        if (turn >= settled) receive();
        run(baton, true);
        TESSERA_UNROLL
        for (int d = 0; d < width; ++d) own[d * threads()] = baton[d];
      }
      team.barrier();
    }
  }
};

}  // namespace tessera::detail::kernel
