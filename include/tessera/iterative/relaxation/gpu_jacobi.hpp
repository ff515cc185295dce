#pragma once

#include "tessera/arch/scratch.hpp"
#include "tessera/dense/lu/single.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/sparse/triangular/block_threads.hpp"
#include "tessera/sparse/triangular/factoring.hpp"

/// The set-up of block Jacobi, M^-1 = D^-1, by the Gauss-Jordan elimination of dense/lu.
namespace tessera::detail::kernel {

/// Block Jacobi on a GPU. A team copies some diagonal blocks of A to scratch, where a few lanes
/// invert each.
template <class T, class F>
struct InvertPivots {
  static constexpr int max_threads = 256;
  static constexpr int min_teams = sizeof(F) < 16 ? 2 : 1;
  static constexpr Blocking tiling{4, 4, 2, 2};

  Factoring<T, F> factoring;
  int lanes;  ///< Of a block: a power of two, within a warp.
  int blocks;
  BlockThreads spread{factoring.pattern.block_size, lanes * blocks};
  int lane_bits = std::countr_zero(static_cast<unsigned>(lanes));
  int pitch = spread.b | 1;
  int spacing = spacing_of(spread.b);

  /// A block is followed by its swaps.
  static int spacing_of(int size) { return size * ((size | 1) + 1) | 1; }
  static Index block_bytes(int size) { return Index{sizeof(F)} * spacing_of(size) + sizeof(int); }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Entry = BlockThreads::Entry;
    const auto first = static_cast<int>(team.index * blocks);
    const int present = count_before(factoring.pattern.n, first, blocks);
    F* const scratch = static_cast<F*>(team.scratch);
    const auto held = [&](int k, Entry at) -> F& {
      return scratch[k * spacing + at.i * pitch + at.j];
    };
    const BlockThreads::Start start = spread.start_of(team.rank);
    const auto for_each = [&](const auto& visit) { spread.for_each(start, present, visit); };

    if (!factoring.copies_blocks()) {
      for_each([&](int k, Entry at) {
        held(k, at) = factoring.initial_entry(first + k, at.i, at.j,
                                              factoring.first_term(first + k, at.i, at.j));
      });
    } else if constexpr (std::same_as<T, F>) {
      int* const sources = reinterpret_cast<int*>(scratch + blocks * spacing);
      if (team.rank < present) sources[team.rank] = factoring.pattern.sources[first + team.rank];
      team.barrier();
      for_each([&](int k, Entry at) {
        arch::start_copy(&held(k, at), &factoring.term(sources[k], at.i, at.j), true);
      });
      arch::commit_copies();
      arch::await_copies<0>();
      for_each([&](int k, Entry at) { held(k, at) = factoring.finite_or_nan(held(k, at)); });
    }
    team.barrier();

    const int member = team.rank >> lane_bits;
    const Lanes<Team> workers{team, lanes, arch::pinned(team.rank & (lanes - 1))};
    F* const own = arch::pinned(scratch + member * spacing);
    const int b = spread.b;
    const auto info = Invert::run<tiling>(
        workers, MatrixRef<F, int>{own, b, b, pitch, 1}, 0,
        MatrixRef<int, int>{reinterpret_cast<int*>(own + b * pitch), b, 1, 1, 1});
    if (member < present && workers.rank == 0 && info.of[0] != 0)
      factoring.note_failure(first + member);
    team.barrier();
    F* const stored = factoring.block(first);
    for_each([&](int k, Entry at) {
      factoring.store(first + k, stored[k * spread.area + at.place], held(k, at));
    });
  }
};

}  // namespace tessera::detail::kernel
