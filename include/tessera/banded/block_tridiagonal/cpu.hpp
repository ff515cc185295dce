#pragma once

#include "tessera/banded/block_tridiagonal/problem.hpp"
#include "tessera/dense/driver/lane_pivots.hpp"
#include "tessera/exec/batch.hpp"

namespace tessera::detail::kernel {

/// The blocks of a Pack of members, row-major in a CPU thread's workspace: L or U, D, two sides and
/// the pivots.
template <class Entry, class Step>
class HeldInLanes {
  using T = std::remove_const_t<Entry>;
  using P = Pack<T>;

 public:
  static Index packs(const Chains<Entry, Step>& chains) {
    return chains.main.rows * (2 * chains.main.rows + 2 * chains.sides.cols + 1);
  }

  HeldInLanes(const Chains<Entry, Step>& chains, Index p, P* work)
      : chains_(chains),
        p_(p),
        present_(count_before(chains.main.count, p, P::size)),
        work_(work) {}

  template <Operand Which>
  auto block(Index i) const {
    const Index size = chains_.main.rows;
    const Index cols = chains_.sides.cols;
    if constexpr (Which == Operand::pivots) {
      return MatrixRef<int>{reinterpret_cast<int*>(work_ + 2 * size * (size + cols)), size, P::size,
                            P::size, 1};
    } else if constexpr (Which == Operand::side) {
      return MatrixRef<P>{work_ + size * (2 * size + (i & 1) * cols), size, cols, cols, 1};
    } else {
      return MatrixRef<P>{work_ + (Which == Operand::main ? size * size : 0), size, size, size, 1};
    }
  }

  template <Operand Which>
  void fetch(Index i) const {
    if constexpr (Which == Operand::pivots) {
      load_pivots(chains_.pivots.at(i), p_, present_, block<Which>(i));
    } else {
      const auto blocks = operand_of<Which>(chains_).read_only();
      load(blocks.at(i), block<Which>(i).data);
      if constexpr (Chains<Entry, Step>::factors) prefetch_next(blocks, i);
    }
  }

  template <Operand Which>
  void put(Index i) const {
    if constexpr (Which == Operand::pivots) {
      store_pivots(chains_.pivots.at(i), p_, present_, block<Which>(i));
    } else {
      store(operand_of<Which>(chains_).at(i), block<Which>(i).data);
    }
  }

  void await() const {}

 private:
  /// A block with no gaps between its rows is one long row.
  template <class Value>
  static BatchRef<Value> in_long_rows(const BatchRef<Value>& blocks) {
    const Index stride = blocks.cols == 1 ? blocks.row_stride : blocks.col_stride;
    if (blocks.row_stride != blocks.cols * stride) return blocks;
    return blocks.with({blocks.data, 1, blocks.rows * blocks.cols, 0, stride});
  }

  /// The lanes' chains are too many streams for the processor to follow.
  [[gnu::always_inline]] void prefetch_next(const Blocks<const T>& blocks, Index i) const {
    const Index bytes = blocks.step * Index{sizeof(T)};
    if (blocks.step != blocks.rows * blocks.cols || bytes > 4096) return;
    for (int lane = 0; lane < present_; ++lane)
      arch::Prefetcher(blocks.at(i)[p_ + lane].data, bytes + arch::cache_line_bytes)
          .fetch_range(bytes);
  }

  [[gnu::noinline]] void load(const BatchRef<const T>& blocks, P* held) const {
    const auto rows = in_long_rows(blocks);
    const BatchLanes lanes(rows, p_);
    for (Index i = 0; i < rows.rows; ++i) lanes.load_row(i, 0, rows.cols, held + i * rows.cols, 1);
  }

  [[gnu::noinline]] void store(const BatchRef<T>& blocks, const P* held) const {
    const auto rows = in_long_rows(blocks);
    const BatchLanes lanes(rows, p_);
    for (Index i = 0; i < rows.rows; ++i) lanes.store_row(i, 0, rows.cols, held + i * rows.cols, 1);
  }

  const Chains<Entry, Step>& chains_;
  Index p_;
  int present_;
  P* work_;
};

struct CpuChains {
  template <class Exec, class Entry, class Step>
  static void run(const Exec& exec, const ChainProblem<Entry, Step>& problem,
                  const Options& /*options*/) {
    using T = std::remove_const_t<Entry>;
    using Held = HeldInLanes<Entry, Step>;
    EachLane<T, Exec> lanes;
    if (problem.is_empty() || problem.count() == 1 ||
        !lanes.reserve(problem.routine, exec, problem.count(),
                       Held::packs(problem) * Index{sizeof(Pack<T>)},
                       3 * problem.main.bytes() * problem.main.length))
      return EachMember::run(exec, problem);
    lanes.run("tessera::block_tridiagonal::packed", exec, problem.count(),
              [problem](Index begin, Index end, void* workspace) {
                for (Index p = begin; p < end; p += Pack<T>::size) {
                  const auto info = run_chain<arch::packed_blocking<T>, !std::is_const_v<Entry>>(
                      OneThread{}, problem.main.length,
                      Held(problem, p, static_cast<Pack<T>*>(workspace)));
                  for (int lane = 0; problem.factors && lane < count_before(end, p, Pack<T>::size);
                       ++lane)
                    problem.info[p + lane](0, 0) = info.of[lane];
                }
              });
  }
};

}  // namespace tessera::detail::kernel
