#pragma once

#include "tessera/arch/scratch.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/exec/run.hpp"
#include "tessera/sparse/triangular/chunks.hpp"
#include "tessera/sparse/triangular/turns.hpp"

/// A GPU applies the factors in three launches: the inverse pivots, and a sweep for each triangle.
/// Between them the vectors lie in order of position, in mailboxes that later rows wait on.
namespace tessera::detail::kernel {

/// Vectors, one after another, or none.
template <class T>
struct Mail {
  arch::Mailbox<T>* boxes = nullptr;
  Index length = 0;

  KOKKOS_FORCEINLINE_FUNCTION arch::Mailbox<T>* operator[](Index vector) const {
    return boxes + vector * length;
  }
};

/// What a launch reads and writes.
template <class T>
struct Post {
  Mail<T> inputs;  ///< A sweep adds its products to them.
  Mail<T> results;
  Mail<T> cleared;  ///< For the results of the next launch. The last writes z instead.
};

/// How a chunk lies in scratch. The places are in bytes.
template <class T, class F>
struct ChunkRoom {
  int weight;
  int columns;  ///< Of blocks. A chunk that has more passes through in several parts.
  int values = Turns::scratch_bytes;
  int unknowns;
  int sums;
  int offsets;
  int rows;
  int bytes;

  /// With room for `spare` blocks beyond the weight, if they are few.
  ChunkRoom(int b, Index spare) {
    const int column_bytes = b * int{sizeof(F)} + int{sizeof(T)};
    const int row_bytes = b * int{sizeof(T)} + 2 * int{sizeof(int)};
    const int blocks = arch::chunk_bytes / (b * column_bytes + row_bytes);
    weight = greater(blocks - static_cast<int>(lesser(spare, blocks / 2)), 1);
    columns = greater((arch::chunk_bytes - weight * row_bytes) / column_bytes, 1);
    unknowns = values + (ceil_div(columns * b * int{sizeof(F)}, 16) + 1) * 16;
    sums = unknowns + columns * int{sizeof(T)};
    offsets = sums + greater(weight * b, arch::sweep_threads) * int{sizeof(T)};
    rows = offsets + (weight + 1) * int{sizeof(int)};
    bytes = rows + weight * int{sizeof(int)};
  }
};

/// The blocks of a chunk are one run of memory, which is on its way to scratch while the team waits
/// for their unknowns. A row is then a dense matrix, whose columns some `ways` take in turn. With
/// `Pivots` the blocks are the inverse pivots, and the unknowns are those of r.
template <class T, class F, bool Pivots>
struct ChunkProducts {
  static constexpr int threads = arch::sweep_threads;
  static constexpr int max_threads = threads;
  static constexpr int min_teams = sizeof(T) < 16 ? 10 : 8;

  RowSweep<T, F> sweep;
  Post<T> post;
  ChunkRoom<T, F> room;
  Turns turns;
  const ChunkStart* starts;
  Index chunks;
  int* counters = nullptr;  ///< Of the two sweeps, which the pivots reset.
  int b = sweep.pattern.block_size;
  SmallDivisor by_b{b};

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& given) const {
    const Team team = with_warps_rotated(given, threads);
    if (Pivots && counters && team.index == 0 && team.rank < 2) counters[team.rank] = 0;
    turns.for_each(team, [&](Index turn) {
      const Index taken = sweep.z.cols == 1 ? turn : index_quotient(turn, sweep.z.cols);
      const Index chunk = sweep.backward ? chunks - 1 - taken : taken;
      solve(team, start_of(chunk), start_of(chunk + 1), turn - taken * sweep.z.cols);
    });
  }

 private:
  using Mailbox = arch::Mailbox<T>;

  KOKKOS_FORCEINLINE_FUNCTION ChunkStart start_of(Index chunk) const {
    if constexpr (!Pivots) return starts[chunk];
    const auto position = static_cast<int>(lesser(chunk * room.weight, sweep.pattern.n));
    return {position, position};
  }

  template <class Entry, class Team>
  KOKKOS_FORCEINLINE_FUNCTION static Entry* held(const Team& team, int place) {
    return reinterpret_cast<Entry*>(static_cast<char*>(team.scratch) + place);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team& team, const ChunkStart first,
                                         const ChunkStart next, Index vector) const {
    const int rows = next.position - first.position;
    const int entries = rows * b;
    const Index top = Index{first.position} * b;
    const Index columns = Index{next.block - first.block} * b;
    int way_bits = 0;  // Until the threads are busy, or joining the ways would take longest.
    while (rows > 0 && (2 * entries << way_bits) <= threads &&
           (4 * rows << 2 * way_bits) <= columns)
      ++way_bits;

    T* const sums = held<T>(team, room.sums);
    TESSERA_NO_UNROLL
    for (int e = team.rank; e < entries << way_bits; e += threads) {
      const bool has_input = !Pivots && e < entries;
      const void* const input = has_input ? post.inputs[vector] + top + e : nullptr;
      has_input ? arch::start_copy(sums + e, static_cast<const T*>(input), true)
                : void(sums[e] = T{});
    }
    if constexpr (!Pivots) {
      const int* const offsets = sweep.pattern.offsets + (sweep.backward ? sweep.pattern.n : 0);
      TESSERA_NO_UNROLL
      for (int own = team.rank; own <= rows; own += threads) {
        arch::start_copy(held<int>(team, room.offsets) + own, offsets + first.position + own, true);
        if (own < rows && !post.cleared.boxes)
          arch::start_copy(held<int>(team, room.rows) + own,
                           sweep.pattern.columns + first.position + own, true);
      }
    }
    Part part{first.block, 0, 0};
    Index left = columns;
    do {
      part.columns = static_cast<int>(lesser(left, room.columns));
      add_products(team, part, first.position, rows, way_bits, vector);
      const int passed = (part.skipped + part.columns) / by_b;
      part = {part.block + passed, part.skipped + part.columns - passed * b, 0};
    } while ((left -= room.columns) > 0);

    TESSERA_NO_UNROLL
    for (int e = team.rank; e < entries; e += threads) {
      T sum = sums[e];
      TESSERA_NO_UNROLL
      for (int way = 1; way < 1 << way_bits; ++way) sum += sums[way * entries + e];
      if constexpr (Pivots) sum *= sweep.scale;
      if (post.results.boxes) post.results[vector][top + e].post(sum);
      if (post.cleared.boxes) {
        post.cleared[vector][top + e].clear();
      } else if constexpr (Pivots) {
        sweep.z(top + e, vector) = sum;
      } else {
        const int own = e / by_b;
        sweep.z(Index{held<int>(team, room.rows)[own]} * b + (e - own * b), vector) = sum;
      }
    }
  }

  /// Some of a chunk's columns, from those of `block` on but for the first `skipped`.
  struct Part {
    int block;
    int skipped;
    int columns;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_products(const Team& team, const Part part, int position,
                                                int rows, int way_bits, Index vector) const {
    const F* const stored = sweep.values + (Index{part.block} * b + part.skipped) * b;
    const Run<F> run(stored, part.columns * b);
    F* const values = held<F>(team, room.values) + run.lead;
    T* const unknowns = held<T>(team, room.unknowns);
    run.copy(values, stored, team.rank, threads,
             [](auto* to, const auto* from) { arch::start_copy(to, from, true); });
    arch::commit_copies();
    gather(team.rank, part, vector, unknowns);
    arch::await_copies<0>();
    team.barrier();

    const auto column_in_part = [&](int own, int column) {
      const int block = Pivots ? position + own : held<int>(team, room.offsets)[own];
      const int blocks = lesser(greater(block - part.block, -1), room.columns + 1);
      return lesser(greater(blocks * b + column - part.skipped, 0), part.columns);
    };
    const int ways = 1 << way_bits;
    TESSERA_NO_UNROLL
    for (int item = team.rank; item < rows * b << way_bits; item += threads) {
      const int set = item / by_b;
      const int i = item - set * b;
      const int own = set >> way_bits;
      const int way = set & (ways - 1);
      T& total = held<T>(team, room.sums)[(way * rows + own) * b + i];
      T sum = total;
      const int first = column_in_part(own, Pivots ? sweep.pivot_columns(i).begin : 0) + way;
      const T* unknown = unknowns + first;
      const F* value = values + first * b + i;
      int left =
          (Pivots ? column_in_part(own, sweep.pivot_columns(i).end) : column_in_part(own + 1, 0)) -
          first;
      const auto take = [&](auto count) {
        unrolled<count>(
            [&](auto c) { sum = multiply_add(T(value[c * ways * b]), unknown[c * ways], sum); });
        unknown += count * ways;
        value += count * ways * b;
        left -= count * ways;
      };
      TESSERA_NO_UNROLL
      while (left > 3 * ways) take(Constant<4>{});  // NOLINT(bugprone-infinite-loop)
      if (left > ways) take(Constant<2>{});
      if (left > 0) take(Constant<1>{});
      total = sum;
    }
    team.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void gather(int rank, const Part part, Index vector,
                                          T* unknowns) const {
    constexpr int loads = 4;  // That a thread has in flight.
    TESSERA_NO_UNROLL
    for (int first = rank; first < part.columns; first += loads * threads) {
      const auto for_each_load = [&](const auto& visit) {
        unrolled<loads>([&](auto u) {
          if (u == 0 || first + u * threads < part.columns) visit(u, first + u * threads);
        });
      };
      int blocks[loads];
      for_each_load([&](auto u, int column) {
        blocks[u] = part.block + (part.skipped + column) / by_b;
        if (!Pivots || post.cleared.boxes) blocks[u] = sweep.pattern.columns[blocks[u]];
      });
      const auto place = [&](auto u, int column) {
        column += part.skipped;
        return Index{blocks[u]} * b + (column - column / by_b * b);
      };
      if constexpr (Pivots) {
        for_each_load([&](auto u, int column) {
          arch::start_copy(unknowns + column, &sweep.r(place(u, column), vector), true);
        });
        arch::commit_copies();
      } else {
        const Mailbox* const boxes = post.results[vector];
        Mailbox seen[loads];
        for_each_load([&](auto u, int column) { seen[u] = boxes[place(u, column)].look(); });
        for (bool waits = true; waits;) {
          waits = false;
          for_each_load([&](auto u, int column) {
            if (!seen[u].is_empty()) return;
            seen[u] = boxes[place(u, column)].look();
            waits = true;
          });
        }
        for_each_load([&](auto u, int column) { unknowns[column] = seen[u].value(); });
      }
    }
  }
};

}  // namespace tessera::detail::kernel
