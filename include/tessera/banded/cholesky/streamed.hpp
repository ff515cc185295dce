#pragma once

#include "tessera/banded/cholesky/problem.hpp"
#include "tessera/banded/cholesky/tile_stream.hpp"
#include "tessera/banded/cholesky/tuning.hpp"
#include "tessera/banded/cholesky/windows.hpp"

/// Right-looking band Cholesky and substitution (windows.hpp), in a software pipeline over tiles.
///
/// A factorization does the arithmetic of its whole window, so its speed falls in steps as kd
/// grows. In LayoutRight and upper storage a tile takes part of each cache line, and the rest may
/// be evicted before the next tile comes. A solve passes over memory twice, once for each triangle.
namespace tessera::detail::kernel {

/// The GPU kernel for most bands. A team streams a few matrices through scratch, a tile of columns
/// at a time, and loads the next tiles while its windows work on this one. Scratch holds what the
/// windows share, and then a ring of buffers, each of a tile of bands and one of right-hand sides.
///
/// A factorization has `Lanes` threads on a window of `Width` rows. A substitution has `Width` rows
/// in each of the tile's lanes. With a thread per matrix, it can solve for one right-hand side as
/// it factors.
template <class Problem, int Width, int Lanes, int MinTeams>
class StreamedBand {
  using T = typename Problem::scalar_type;
  using Entry = std::conditional_t<Problem::factors, T, const T>;
  using FactorWindow =
      std::conditional_t<Lanes == 1, ThreadWindow<T, Width>, LaneWindow<T, Width, Lanes>>;

 public:
  static constexpr int max_threads = arch::max_band_threads;
  static constexpr int min_teams = MinTeams;

  StreamedBand(const Problem& problem, arch::BandTile tile)
      : problem_(problem),
        tile_(tile),
        vector_groups_(max(ceil_div(problem.vectors(), tile.vectors), 1)),
        diagonals_(static_cast<int>(problem.ab.kd() + 1)),
        column_pitch_(pitch_of_columns()),
        band_pitch_(shared() ? 0 : spread_over_banks(tile.columns * column_pitch_)),
        band_entries_(shared() ? tile.columns * column_pitch_ : tile.matrices * band_pitch_),
        buffer_entries_(band_entries_ +
                        (Problem::solves ? tile.systems() * (tile.columns | 1) : 0)),
        window_entries_(Problem::factors ? tile.matrices * FactorWindow::shared_entries
                        : tile.lanes > 1 ? 2 * threads()
                                         : 0) {
    if constexpr (Problem::solves) {
      const BandSweeps<T> sweeps = problem.solving();
      first_ = walk_for(sweeps.first);
      second_ = walk_for(sweeps.second);
      twice_ = sweeps.sweep_count == 2;
    } else {
      first_ = walk_for({});
    }
  }

  Index teams() const { return ceil_div(problem_.count(), tile_.matrices) * vector_groups_; }
  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return tile_.systems() * tile_.lanes; }
  Index scratch_bytes() const {
    return (window_entries_ + tile_.buffers * buffer_entries_) * Index{sizeof(T)};
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if constexpr (!Problem::solves && Width <= 4) {
      if (problem_.is_needed && *problem_.is_needed == 0) return;
    }
    const Index group = index_quotient(team.index, vector_groups_);
    const Index p = group * tile_.matrices;
    const Index vector = (team.index - group * vector_groups_) * tile_.vectors;
    run<Problem::factors>(team, first_, p, vector);
    if constexpr (Problem::solves) {
      if (twice_) run<false>(team, second_, p, vector);
    }
  }

 private:
  /// One walk along the columns. A backward sweep walks forwards over reversed arrays.
  struct Walk {
    Sweep sweep;
    TileStream<Entry> bands;
    TileStream<T> b;
  };

  KOKKOS_FORCEINLINE_FUNCTION bool shared() const {
    return problem_.ab.batch_stride == 0 && !Problem::factors;
  }

  /// Threads that stage along a diagonal step by the pitch, and along a row of LAPACK's storage by
  /// one less. A step that 4 divides would put them in few banks.
  int pitch_of_columns() const {
    const auto& ab = problem_.ab;
    const bool along_rows = ab.row_stride == 1 && (Problem::solves || ab.uplo == Uplo::upper);
    const int step = along_rows ? diagonals_ - 1 : ab.col_stride == 1 ? diagonals_ : 1;
    return step % 4 == 0 ? diagonals_ + 1 : diagonals_;
  }

  /// A pitch between matrices that starts each one's lanes in the bank where the last one's end.
  /// It is odd if the threads that stage are on different matrices too.
  int spread_over_banks(int entries) const {
    constexpr int banks = 128 / sizeof(T);
    const int span = tile_.lanes * (Problem::factors ? 1 : Width) | problem_.ab.interleaved();
    return tile_.lanes == 1 ? entries | 1 : entries + ((span - entries) & (banks - 1));
  }

  Walk walk_for(const Sweep& sweep) const {
    const MatrixRef<Entry> band =
        sweep.backward ? reversed_band(problem_.ab.lower(0)) : problem_.ab.lower(0);
    const auto axis = [](Index stride, int extent, int pitch, int slope = 0, int member_step = 0) {
      return StageAxis{static_cast<int>(stride), extent, pitch, slope, member_step};
    };
    const auto matrices = [&](Index stride, int extent, int pitch) {
      return axis(stride, extent, pitch, 0, 1);
    };
    Walk walk{
        sweep,
        {band.data, matrices(problem_.ab.batch_stride, shared() ? 1 : tile_.matrices, band_pitch_),
         axis(band.col_stride, tile_.columns, column_pitch_, 1),
         axis(band.row_stride, diagonals_, 1, 1), threads()},
        {}};
    if constexpr (Problem::solves) {
      const MatrixRef<T> b = sweep.backward ? problem_.b[0].upside_down() : problem_.b[0];
      const int pitch = tile_.columns | 1;
      walk.b = {b.data, matrices(problem_.b.batch_stride, tile_.matrices, tile_.vectors * pitch),
                axis(b.row_stride, tile_.columns, 1, 1), axis(b.col_stride, tile_.vectors, pitch),
                threads()};
    }
    return walk;
  }

  /// All threads take a tile's reciprocals at once, so that no column waits for a division.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void invert_diagonals(const Team& team, T* bands) const {
    TESSERA_NO_UNROLL
    for (int item = team.rank; item < (shared() ? 1 : tile_.matrices) * tile_.columns;
         item += threads()) {
      const int matrix = item / by_columns_;
      T& entry = bands[matrix * band_pitch_ + (item - matrix * tile_.columns) * column_pitch_];
      entry = 1 / real_part(entry);
    }
    team.barrier();
  }

  template <bool Factors, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, const Walk& walk, Index p,
                                       Index vector) const {
    constexpr bool solves = Problem::solves;
    const int columns = tile_.columns;
    const int matrices = count_before(problem_.count(), p, tile_.matrices);
    auto bands = walk.bands.start(p * problem_.ab.batch_stride, matrices, 0);
    [[maybe_unused]] typename TileStream<T>::Cursor rhs{};
    if constexpr (solves) {
      rhs = walk.b.start(p * problem_.b.batch_stride + vector * problem_.b.col_stride, matrices,
                         count_before(problem_.vectors(), vector, tile_.vectors));
    }

    const int lanes = Problem::factors ? Lanes : tile_.lanes;
    const int system = team.rank / lanes;
    const int lane = team.rank - system * lanes;
    const int matrix = Problem::factors ? system : system / tile_.vectors;
    const int own_band = arch::pinned(matrix * band_pitch_);
    const int own_b = arch::pinned(band_entries_ + system * (columns | 1));
    T* const scratch = arch::pinned(static_cast<T*>(team.scratch));
    [[maybe_unused]] FactorWindow factoring(
        lane, arch::pinned(scratch + matrix * FactorWindow::shared_entries));
    [[maybe_unused]] SolveWindow<T, Width> solving(lane, lanes, diagonals_,
                                                   scratch + system * lanes, threads());
    [[maybe_unused]] int good_pivots = 0;
    [[maybe_unused]] bool all_good = true;
    const bool inverts = !Factors && walk.sweep.divisor == Divisor::real_part;

    // `left` counts the columns from this tile on. The first rounds only load.
    const auto n = static_cast<int>(problem_.ab.n());
    const int ahead = (tile_.buffers - 1) * columns;
    int buffer = 0;
    TESSERA_NO_UNROLL
    for (int left = n + ahead; left > 0; left -= columns) {
      // A thread refills only the places that it has just stored, so it need not wait for others.
      T* const next = scratch + window_entries_ + buffer * buffer_entries_;
      walk.bands.load_next(team.rank, next, bands, left - ahead);
      if constexpr (solves) walk.b.load_next(team.rank, next + band_entries_, rhs, left - ahead);
      arch::commit_copies();
      if (++buffer == tile_.buffers) buffer = 0;
      if (left > n) continue;
      tile_.buffers == 1   ? arch::await_copies<0>()
      : tile_.buffers == 2 ? arch::await_copies<1>()
                           : arch::await_copies<2>();
      team.barrier();

      T* const tile = scratch + window_entries_ + buffer * buffer_entries_;
      const auto for_each_column = [&](const auto& visit) {
        T* column = tile + own_band;
        T* b = tile + own_b;
        TESSERA_NO_UNROLL
        for (int c = min(left, columns); c > 0; --c, column += column_pitch_, ++b) visit(column, b);
      };
      if (inverts) {
        invert_diagonals(team, tile);
        if constexpr (!Factors)
          for_each_column(
              [&](T* column, T* b) { solving.template solve<true>(team, walk.sweep, column, *b); });
      } else if constexpr (Factors || !Problem::factors) {
        for_each_column([&](T* column, [[maybe_unused]] T* b) {
          if constexpr (Factors) {
            all_good &= factoring.factor(team, column, diagonals_);
            good_pivots += all_good;
          }
          if constexpr (solves) solving.template solve<false>(team, walk.sweep, column, *b);
        });
      }
      team.barrier();
      if constexpr (Factors) walk.bands.store(team.rank, tile, bands, tile_.buffers, left);
      if constexpr (solves) walk.b.store(team.rank, tile + band_entries_, rhs, tile_.buffers, left);
    }
    if constexpr (Factors) {
      if (lane == 0 && matrix < matrices)
        problem_.info[p + matrix](0, 0) = all_good ? 0 : good_pivots + 1;
    }
    team.barrier();  // The next pass reads what this one stored.
  }

  Problem problem_;
  arch::BandTile tile_;
  Index vector_groups_;  ///< Teams that share out the right-hand sides of the same matrices.
  SmallDivisor by_columns_{tile_.columns};
  int diagonals_;
  int column_pitch_;
  int band_pitch_;
  int band_entries_;
  int buffer_entries_;
  int window_entries_;
  Walk first_{};
  Walk second_{};
  bool twice_ = false;
};

}  // namespace tessera::detail::kernel
