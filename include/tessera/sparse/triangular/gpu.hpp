#pragma once

#include "tessera/dense/lu/spec.hpp"
#include "tessera/sparse/triangular/schedule.hpp"

/// A GPU factors a level in three launches: it eliminates, inverts the pivots as a batch, and
/// scales the rows. A sweep takes one launch for each group.
namespace tessera::detail::kernel {

struct RowKernel {
  static constexpr int max_threads = arch::sweep_threads;
  static constexpr int min_teams = 4;
};

/// A thread for each entry of every block.
template <class T, class F>
struct LoadEntries : RowKernel {
  Factoring<T, F> factoring;
  Index count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index entry = team.index * max_threads + team.rank;
    if (entry >= count) return;
    const auto [k, i, j] =
        BlockLayout{factoring.pattern.block_size, BlockOrder::column_major}.entry_at(entry);
    factoring.values[entry] = factoring.initial_entry(static_cast<int>(k), i, j);
  }
};

/// A thread for each scalar row, which no other row of its block row reads.
template <class T, class F>
struct EliminateRows : RowKernel {
  Factoring<T, F> factoring;
  Span span;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int b = factoring.pattern.block_size;
    const Division place = divide(team.index * max_threads + team.rank, b);
    if (place.quotient >= span.size()) return;
    const int i = place.remainder;
    const auto update = [&](int target, int left, int right) {
      constexpr int width = arch::sweep_loads;
      const F* const multipliers = factoring.block(left) + i;
      const F* const pivot_row = factoring.block(right);
      F* const sums = factoring.block(target) + i;
      for (int first = 0; first < b; first += width) {
        const auto column = [&](int w) { return lesser(first + w, b - 1) * b; };
        F own[width];
        unrolled<width>([&](auto w) { own[w] = sums[column(w)]; });
        for (int j = 0; j < b; ++j) {
          unrolled<width>([&](auto w) {
            own[w] = multiply_add(multipliers[Index{j} * b], pivot_row[column(w) + j], own[w]);
          });
        }
        unrolled<width>([&](auto w) { sums[column(w)] = own[w]; });
      }
    };
    factoring.pattern.for_each_update(span.begin + static_cast<int>(place.quotient),
                                      factoring.recipe.elimination, update);
  }
};

/// Multiplies the other blocks of a few rows by their negated inverse pivots, through scratch.
template <class T, class F>
struct ScaleByPivots : RowKernel {
  Factoring<T, F> factoring;
  const int* info;
  Span span;
  int rows;  ///< Of a team.

  /// Whole columns.
  KOKKOS_FUNCTION static int entries_at_once(int b) { return greater(max_threads / b, 1) * b; }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Pattern& pattern = factoring.pattern;
    const int b = pattern.block_size;
    const int first = span.begin + static_cast<int>(team.index) * rows;
    const int count = count_before(span.end, first, rows);
    if (team.rank < count && info[first + team.rank] != 0)
      factoring.note_failure(first + team.rank);

    F* const copy = static_cast<F*>(team.scratch);
    for (int upper = 0; upper < 2; ++upper) {
      const Span blocks = pattern.blocks(upper != 0, first, count);
      const int* const ends = pattern.offsets + Index{upper} * pattern.n + 1;
      const Index end = blocks.end * pattern.area();
      for (Index start = blocks.begin * pattern.area(); start < end; start += entries_at_once(b)) {
        const int entries = count_before(end, start, entries_at_once(b));
        for (int e = team.rank; e < entries; e += max_threads)
          copy[e] = factoring.values[start + e];
        team.barrier();
        for (int e = team.rank; e < entries; e += max_threads) {
          const Index k = index_quotient(start + e, pattern.area());
          const auto position =
              static_cast<int>(first_not_below(ends, first, first + count, k + 1));
          const int i = e % b;
          const F* const inverse = factoring.block(position) + i;
          F sum{};
          for (int j = 0; j < b; ++j)
            sum = multiply_add(inverse[Index{j} * b], copy[e - i + j], sum);
          factoring.values[start + e] = -sum;
        }
        team.barrier();
      }
    }
  }
};

/// A row is a dense matrix whose columns `ways` sets of threads take in turn, so that neighbouring
/// threads read neighbouring entries at any block size.
struct SweepShape {
  int ways;
  int rows;  ///< Of a team.

  SweepShape(int block_size, Index blocks_in_a_sweep)
      : ways(static_cast<int>(lesser(ceil_div(blocks_in_a_sweep * block_size, arch::sweep_loads),
                                     greater(arch::sweep_threads / block_size, 1)))),
        rows(greater(arch::sweep_threads / (ways * block_size), 1)) {}
};

template <class T, class F>
struct SweepLevels : RowKernel {
  RowSweep<T, F> sweep;
  SweepShape shape;
  LevelGroup group;
  const int* level_starts;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (int step = 0; step < group.levels.size(); ++step) {
      Span span = group.positions;
      if (group.narrow) {
        const int level = sweep.backward ? group.levels.end - 1 - step : group.levels.begin + step;
        span = {level_starts[level], level_starts[level + 1]};
      } else {
        span.begin += static_cast<int>(team.index) * shape.rows;
        span.end = span.begin + count_before(span.end, span.begin, shape.rows);
      }
      for (int first = span.begin; first < span.end; first += shape.rows) {
        for (Index vector = 0; vector < sweep.z.cols; ++vector)
          solve(team, first, count_before(span.end, first, shape.rows), vector);
      }
    }
  }

 private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team& team, int first, int count,
                                         Index vector) const {
    const int b = sweep.pattern.block_size;
    T* const parts = static_cast<T*>(team.scratch);
    for (int item = team.rank; item < count * shape.ways * b; item += max_threads) {
      const int set = item / b;
      parts[item] = part_of(first + set / shape.ways, set % shape.ways, item % b, vector);
    }
    team.barrier();
    for (int item = team.rank; item < count * b; item += max_threads) {
      const int own = item / b;
      const int i = item % b;
      T& entry = sweep.z(Index{sweep.pattern.row(first + own)} * b + i, vector);
      T sum = sweep.backward ? entry : T{};
      for (int way = 0; way < shape.ways; ++way) sum += parts[(own * shape.ways + way) * b + i];
      entry = sum;
    }
    team.barrier();  // The next level reads z, and writes the parts.
  }

  KOKKOS_FORCEINLINE_FUNCTION T part_of(int position, int way, int i, Index vector) const {
    const Span blocks = sweep.pattern.blocks(sweep.backward, position);
    T sum{};
    if (!sweep.backward)
      sum = sweep.scale * product({position, position + 1}, sweep.r, way, i, vector);
    return sum + product(blocks, sweep.z.as_const(), way, i, vector);
  }

  KOKKOS_FORCEINLINE_FUNCTION T product(Span blocks, const MatrixRef<const T>& x, int way, int i,
                                        Index vector) const {
    constexpr int loads = arch::sweep_loads;
    const Pattern& pattern = sweep.pattern;
    const int b = pattern.block_size;
    const int whole_blocks = shape.ways / b;
    const int more_columns = shape.ways % b;
    int k = blocks.begin + way / b;
    int j = way % b;
    T sum{};
    while (k < blocks.end) {
      F entries[loads];
      T factors[loads];
      unrolled<loads>([&](auto load) {
        const bool present = k < blocks.end;
        entries[load] = present ? sweep.values[k * pattern.area() + (j * b + i)] : F{};
        factors[load] = present ? x(Index{pattern.columns[k]} * b + j, vector) : T{};
        j += more_columns;
        k += whole_blocks + (j >= b ? 1 : 0);
        j -= j >= b ? b : 0;
      });
      unrolled<loads>([&](auto load) { sum = multiply_add(T(entries[load]), factors[load], sum); });
    }
    return sum;
  }
};

/// Tests launch on an emulated GPU, with arrays and inverses from `Home`.
template <class Home, class T, class F>
class GpuRows {
 public:
  static Pace pace(const Home& /*home*/, int block_size, Index blocks_in_a_row) {
    const SweepShape shape(block_size, ceil_div(blocks_in_a_row, 2));
    return {Pace::Levels::always, Index{arch::narrow_level_turns} * shape.rows};
  }

  GpuRows(const Home& home, const Pattern& pattern)
      : home_(home), info_(uninitialized_array<int, Home>(home, "tessera::info", pattern.n)) {}

  template <class Exec>
  void factor(const Exec& exec, const Schedule<Home>& schedule,
              const Factoring<T, F>& factoring) const {
    const Index entries = schedule.block_count * schedule.pattern.area();
    launch_teams("tessera::factor::load", exec, {ceil_div(entries, threads), threads},
                 LoadEntries<T, F>{{}, factoring, entries});
    if (factoring.recipe.elimination == Elimination::none)
      return finish(exec, schedule, factoring, {0, schedule.pattern.n});
    for (std::size_t level = 0; level + 1 < schedule.level_starts.size(); ++level) {
      const Span span{schedule.level_starts[level], schedule.level_starts[level + 1]};
      const Index rows = Index{span.size()} * schedule.pattern.block_size;
      launch_teams("tessera::factor::eliminate", exec, {ceil_div(rows, threads), threads},
                   EliminateRows<T, F>{{}, factoring, span});
      finish(exec, schedule, factoring, span);
    }
  }

  template <class Exec>
  void sweep(const Exec& exec, const Schedule<Home>& schedule, const LevelGroup& group,
             const RowSweep<T, F>& sweep) const {
    const int b = schedule.pattern.block_size;
    const SweepShape shape(b, ceil_div(ceil_div(schedule.block_count, schedule.pattern.n), 2));
    const Index teams = group.narrow ? 1 : ceil_div(group.positions.size(), shape.rows);
    launch_teams(
        "tessera::sweep::levels", exec, {teams, threads, Index{sizeof(T)} * greater(b, threads)},
        SweepLevels<T, F>{{}, sweep, shape, group, schedule.level_starts_on_device.data()});
  }

 private:
  static constexpr int threads = RowKernel::max_threads;

  template <class Exec>
  void finish(const Exec& exec, const Schedule<Home>& schedule, const Factoring<T, F>& factoring,
              Span span) const {
    const int b = schedule.pattern.block_size;
    const BatchRef<F> pivots{
        {factoring.block(span.begin), b, b, 1, b}, span.size(), schedule.pattern.area()};
    const BatchRef<int> info{{info_.data() + span.begin, 1, 1, 1, 1}, span.size(), 1};
    spec::run(home_, InvertProblem<F>{{.a = {pivots}, .info = {info}}});

    using Scale = ScaleByPivots<T, F>;
    const Index others = (schedule.block_count - schedule.pattern.n) * schedule.pattern.area();
    const Index entries_in_a_row = greater(others / schedule.pattern.n, 1);
    const auto rows =
        static_cast<int>(std::clamp<Index>(2 * threads / entries_in_a_row, 1, threads));
    launch_teams(
        "tessera::factor::scale", exec,
        {ceil_div(span.size(), rows), threads, Index{sizeof(F)} * Scale::entries_at_once(b)},
        Scale{{}, factoring, info_.data(), span, rows});
  }

  Home home_;
  ArrayOn<int, Home> info_;
};

}  // namespace tessera::detail::kernel
