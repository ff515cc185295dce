#pragma once

#include "tessera/sparse/triangular/chunks.hpp"

/// A GPU applies the factors in three launches: the inverse pivots, and a sweep for each triangle.
/// Between them the vectors lie in order of position, in mailboxes that later rows wait on.
namespace tessera::detail::kernel {

/// Vectors, one after another.
template <class T>
struct Mail {
  arch::Mailbox<T>* boxes;
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION arch::Mailbox<T>* operator[](Index vector) const {
    return boxes + vector * length;
  }
};

/// scale D^-1 r, with a thread for each scalar row. It goes to z if no sweep follows; otherwise
/// this also makes ready for the first.
template <class T, class F>
struct ApplyPivots {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = 4;

  RowSweep<T, F> sweep;
  Mail<T> results;
  Mail<T> next_results;
  int* counters;  ///< Of the two sweeps.

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int loads = 4;
    const Index entry = team.index * max_threads + team.rank;
    if (counters && entry == 0) counters[0] = counters[1] = 0;
    if (entry >= sweep.z.rows) return;
    const int b = sweep.pattern.block_size;
    const auto [row, i] = divide(entry, b);
    const Index position = counters ? sweep.pattern.positions[row] : row;
    const F* const inverse = sweep.values + position * sweep.pattern.area() + i;
    TESSERA_NO_UNROLL
    for (Index vector = 0; vector < sweep.z.cols; ++vector) {
      const T* const r = &sweep.r(entry - i, vector);
      T sum{};
      TESSERA_NO_UNROLL
      for (int first = 0; first < b; first += loads) {
        F entries[loads];
        T factors[loads];
        unrolled<loads>([&](auto load) {
          const int j = first + load;
          entries[load] = j < b ? inverse[Index{j} * b] : F{};
          factors[load] = j < b ? r[j * sweep.r.row_stride] : T{};
        });
        unrolled<loads>(
            [&](auto load) { sum = multiply_add(T(entries[load]), factors[load], sum); });
      }
      if (counters) {
        results[vector][position * b + i].post(sweep.scale * sum);
        next_results[vector][entry].clear();
      } else {
        sweep.z(entry, vector) = sweep.scale * sum;
      }
    }
  }
};

/// A row is a dense matrix whose columns `ways` sets of threads take in turn, so that neighbouring
/// threads read neighbouring entries at any block size.
template <class T, class F>
struct SweepChunks {
  static constexpr int threads = arch::sweep_threads;
  static constexpr int max_threads = threads;
  static constexpr int min_teams = sizeof(T) < 16 ? 8 : 6;
  static constexpr int loads = 4;  ///< That a thread has in flight.

  RowSweep<T, F> sweep;
  bool is_last;  ///< It writes z. Otherwise it clears its inputs, for the next one's results.
  Mail<T> inputs;
  Mail<T> results;
  const Chunk* chunks;
  Turns turns;
  SmallDivisor by_block_size{sweep.pattern.block_size};

  static Chunk full_chunk(int block_size, double blocks_in_a_row) {
    const auto wanted =
        static_cast<int>(std::ceil(blocks_in_a_row * block_size / arch::sweep_entries_of_a_thread));
    const int ways = std::clamp(wanted, 1, greater(threads / block_size, 1));
    return {0, greater(threads / (ways * block_size), 1), ways};
  }

  Index scratch_bytes() const {
    return Turns::scratch_bytes + Index{sizeof(T)} * greater(sweep.pattern.block_size, threads);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    turns.for_each(team, [&](Index turn) {
      const Index chunk = sweep.z.cols == 1 ? turn : index_quotient(turn, sweep.z.cols);
      solve(team, chunks[chunk], turn - chunk * sweep.z.cols);
    });
  }

 private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team& team, const Chunk chunk, Index vector) const {
    const Pattern& pattern = sweep.pattern;
    const int b = pattern.block_size;
    T* const parts = reinterpret_cast<T*>(static_cast<char*>(team.scratch) + Turns::scratch_bytes);
    arch::Mailbox<T>* const input = inputs[vector] + Index{chunk.first} * b;
    TESSERA_NO_UNROLL
    for (int item = team.rank; item < chunk.rows * chunk.ways * b; item += threads) {
      const int set = item / by_block_size;
      const int i = item - set * b;
      const int own = set / chunk.by_ways;
      const int way = set - own * chunk.ways;
      const T start = way == 0 ? input[own * b + i].value() : T{};
      parts[item] = start + product(pattern.blocks(sweep.backward, chunk.first + own), chunk.ways,
                                    way, i, results[vector]);
    }
    team.barrier();
    TESSERA_NO_UNROLL
    for (int item = team.rank; item < chunk.rows * b; item += threads) {
      const int own = item / by_block_size;
      const int i = item - own * b;
      T sum{};
      for (int way = 0; way < chunk.ways; ++way) sum += parts[(own * chunk.ways + way) * b + i];
      results[vector][Index{chunk.first} * b + item].post(sum);
      if (is_last) {
        sweep.z(Index{pattern.row(chunk.first + own)} * b + i, vector) = sum;
      } else {
        input[item].clear();
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T product(Span blocks, int ways, int way, int i,
                                        const arch::Mailbox<T>* x) const {
    const int b = sweep.pattern.block_size;
    const int whole_blocks = ways / by_block_size;
    const int more_columns = ways - whole_blocks * b;
    const F* values = sweep.values + blocks.begin * sweep.pattern.area() + (way * b + i);
    int k = blocks.begin + way / by_block_size;
    int j = way - way / by_block_size * b;
    T sum{};
    TESSERA_NO_UNROLL
    while (k < blocks.end) {
      F entries[loads];
      const arch::Mailbox<T>* boxes[loads];
      unrolled<loads>([&](auto load) {
        const bool present = k < blocks.end;
        entries[load] = present ? *values : F{};
        boxes[load] = present ? skip(x + j, sweep.pattern.columns[k], b * int{sizeof(T)}) : nullptr;
        values += ways * b;
        j += more_columns;
        k += whole_blocks + (j >= b ? 1 : 0);
        j -= j >= b ? b : 0;
      });
      arch::Mailbox<T> seen[loads];
      unrolled<loads>([&](auto load) {
        if (boxes[load]) seen[load] = boxes[load]->look();
      });
      for (bool waits = true; waits;) {
        waits = false;
        unrolled<loads>([&](auto load) {
          if (!seen[load].is_empty()) return;
          seen[load] = boxes[load]->look();
          waits = true;
        });
      }
      unrolled<loads>(
          [&](auto load) { sum = multiply_add(T(entries[load]), seen[load].value(), sum); });
    }
    return sum;
  }
};

}  // namespace tessera::detail::kernel
