#pragma once

#include "tessera/arch/pack.hpp"
#include "tessera/dense/driver/in_kernel.hpp"
#include "tessera/dense/lu/single.hpp"
#include "tessera/sparse/spmv/tuning.hpp"
#include "tessera/sparse/triangular/schedule.hpp"

/// A CPU takes a row at a time, with its registers along the columns of the blocks. `Size` is the
/// block size, or 0 for any.
namespace tessera::detail::kernel {

/// Registers that hold a column, or a strip of a tall one. Loads run on into whatever follows it,
/// which costs less than masking them; those lanes are never stored.
template <class T, int Size>
struct Strip {
  using P = LinePack<T, Size>;
  static constexpr int packs = Size > 0 ? ceil_div(Size, P::size) : lesser(128 / sizeof(P), 4);
  static constexpr int rows = packs * P::size;

  ScaledSum<P> sums[packs];

  template <class F>
  [[gnu::always_inline]] void add(const F* column, T factor) {
    TESSERA_UNROLL
    for (int s = 0; s < packs; ++s)
      sums[s].add(P(load_pack<Pack<F, P::size>>(column + s * P::size)), factor);
  }
  [[gnu::always_inline]] P total(int s) const { return sums[s].total(false, false); }
};

/// The entries that an array of blocks needs after its end, for those loads.
inline constexpr int strip_overrun = 32;

/// z += D^-1 r for one row, where D is triangular.
template <class T, class F>
[[gnu::noinline]] void add_triangular_pivot(const RowSweep<T, F>& sweep, int position,
                                            Index vector) {
  const int b = sweep.pattern.block_size;
  const F* const inverse = sweep.values + position * sweep.pattern.area();
  const Index row = Index{sweep.pattern.row(position)} * b;
  for (int i = 0; i < b; ++i) {
    const Span columns = sweep.pivot_columns(i);
    T sum{};
    for (int j = columns.begin; j < columns.end; ++j)
      sum = multiply_add(T(inverse[j * b + i]), sweep.r(row + j, vector), sum);
    sweep.z(row + i, vector) += sum;
  }
}

template <int Size, class T, class F>
void sweep_rows(const RowSweep<T, F>& whole, Span span) {
  using Sums = Strip<T, Size>;
  const auto [pattern, values, backward, scale, r, z, pivot_lower, pivot_upper] = whole;
  const bool has_whole_pivots = pivot_lower && pivot_upper;
  const int b = Size > 0 ? Size : pattern.block_size;
  const Index area = Index{b} * b;
  const int step = backward ? -1 : 1;
  // A block's lines go in the sweep's direction too: memory serves a zigzag more slowly.
  const auto prefetch =
      [&, step, first = backward ? area - 1 : 0](const F* block) __attribute__((always_inline)) {
        arch::Prefetcher next(block + first, step * arch::sweep_ahead_bytes);
        for (Index done = 0; done < area * Index{sizeof(F)}; done += arch::cache_line_bytes)
          next.fetch_and_skip(Index{step} * arch::cache_line_bytes);
      };

  int position = backward ? span.end - 1 : span.begin;
  for (int left = span.size(); left > 0; --left, position += step) {
    const Index row = Index{pattern.row(position)} * b;
    const Span blocks = pattern.blocks(backward, position);
    for (Index vector = 0; vector < z.cols; ++vector) {
      for (int top = 0; top < b; top += Sums::rows) {
        // Columns take turns between two sums, so that fewer additions wait for one another.
        Sums even;
        Sums odd;
        const auto add = [&](const F* block, const auto& factor) __attribute__((always_inline)) {
          if (top == 0 && vector == 0) prefetch(block);
          const F* const column = block + top;
          int j = 0;
          for (; j + 1 < b; j += 2) {
            even.add(column + j * b, factor(j));
            odd.add(column + (j + 1) * b, factor(j + 1));
          }
          if (j < b) even.add(column + j * b, factor(j));
        };
        if (!backward && has_whole_pivots) {
          const T* const from = &r(row, vector);
          add(values + position * area, [&, weight = scale, stride = r.row_stride](int j) {
            return weight * from[j * stride];
          });
        }
        // The row that was solved last comes last, so the others need not wait for it.
        int k = backward ? blocks.end - 1 : blocks.begin;
        for (int count = blocks.size(); count > 0; --count, k += step) {
          const T* const from = &z(Index{pattern.columns[k]} * b, vector);
          add(values + k * area, [&, stride = z.row_stride](int j) { return from[j * stride]; });
        }

        T* const to = &z(row + top, vector);
        TESSERA_UNROLL
        for (int s = 0; s < Sums::packs; ++s) {
          const auto total = even.total(s) + odd.total(s);
          for (int lane = 0, i = s * total.size; lane < total.size && top + i < b; ++lane, ++i) {
            T& entry = to[i * z.row_stride];
            entry = backward ? entry + total[lane] : total[lane];
          }
        }
      }
      if (!has_whole_pivots) [[unlikely]]
        add_triangular_pivot(whole, position, vector);
    }
  }
}

/// c += a b. With `Replaces` it sets c = -a b, and returns the sum of c's entries, which shows at
/// little cost whether they are finite.
template <int Size, bool Replaces, class F>
[[gnu::noinline]] F multiply_blocks(int size, const F* a, const F* b, F* c) {
  using Sums = Strip<F, Size>;
  using P = typename Sums::P;
  constexpr int most = arch::vector_registers / 2 / (sizeof(Sums) / sizeof(P));
  constexpr int width = greater(lesser(Size > 0 ? Size : 4, most), 1);
  const int n = Size > 0 ? Size : size;
  F checksum{};
  for (int first = 0; first < n; first += width) {
    const auto column = [&](int w) { return lesser(first + w, n - 1) * n; };
    for (int top = 0; top < n; top += Sums::rows) {
      Sums sums[width];
      for (int j = 0; j < n; ++j) {
        TESSERA_UNROLL
        for (int w = 0; w < width; ++w) sums[w].add(a + j * n + top, b[column(w) + j]);
      }
      // Every load comes before the first store, since it would stall behind one that it overlaps.
      P totals[width][Sums::packs];
      TESSERA_UNROLL
      for (int w = 0; w < width; ++w) {
        TESSERA_UNROLL
        for (int s = 0; s < Sums::packs; ++s) {
          const P total = sums[w].total(s);
          totals[w][s] =
              Replaces ? -total : total + load_pack<P>(c + column(w) + top + s * P::size);
        }
      }
      TESSERA_UNROLL
      for (int s = 0; s < Sums::packs; ++s) {
        const int i = top + s * P::size;
        if (i >= n) break;
        const FirstLanes<P> lanes(lesser(n - i, P::size));
        TESSERA_UNROLL
        for (int w = 0; w < width; ++w) lanes.store(c + column(w) + i, totals[w][s]);
        if constexpr (Replaces) {
          P sum = totals[0][s];
          for (int w = 1; w < width; ++w) sum += totals[w][s];
          for (int lane = 0; lane < lesser(n - i, P::size); ++lane)
            checksum += std::as_const(sum)[lane];
        }
      }
    }
  }
  return checksum;
}

template <class F>
[[gnu::noinline]] bool invert_block(F* block, int size, bool swaps_rows) {
  int pivots[largest_factored_block];
  const MatrixRef<F> a{block, size, size, 1, size};
  const auto is_all_finite = [&] {
    int bits = 0;
    for (int k = 0; k < size * size; ++k) bits = greater(bits, size_bits(block[k]));
    return is_finite(from_leading_bits<real_t<F>>(bits));
  };
  if (relaxed_math && !is_all_finite()) return false;  // An infinity may then leave no NaN.
  const MatrixRef<int> steps{pivots, size, swaps_rows, 1, 0};
  return Alone<>::run(Invert{}, a, a.columns(0, 0), steps) == 0 && is_all_finite();
}

/// The parts of a factorization that gain from a constant size.
template <class T, class F>
struct BlockKernels {
  void (*load)(const T* from, bool row_major, int size, F* to);
  F (*add_product)(int size, const F* a, const F* b, F* c);
  F (*negated_product)(int size, const F* a, const F* b, F* c);
};

template <int Size, class T, class F>
void load_block(const T* __restrict from, bool row_major, int size, F* __restrict to) {
  const int b = Size > 0 ? Size : size;
  arch::Prefetcher(from, arch::sweep_ahead_bytes).fetch_range(Index{sizeof(T)} * b * b);
  if (!row_major) {
    for (int entry = 0; entry < b * b; ++entry) to[entry] = static_cast<F>(from[entry]);
    return;
  }
  for (int j = 0; j < b; ++j) {
    for (int i = 0; i < b; ++i) to[j * b + i] = static_cast<F>(from[i * b + j]);
  }
}

template <class T, class F>
struct FactorRows {
  Factoring<T, F> factoring;
  BlockKernels<T, F> kernels;
  F* spare_blocks;  ///< One for each thread.
  Index spare_pitch;
  Span span;
  Index share;

  void operator()(Index begin, Index end) const {
    F* const spare = spare_blocks + begin / share * spare_pitch;
    for (Index i = begin; i < end; ++i) factor(span.begin + static_cast<int>(i), spare);
  }

 private:
  void factor(int position, F* spare) const {
    const Pattern& pattern = factoring.pattern;
    const int b = pattern.block_size;
    const auto for_each_off_diagonal = [&](const auto& visit) {
      for (const bool upper : {false, true}) {
        const Span blocks = pattern.blocks(upper, position);
        for (int k = blocks.begin; k < blocks.end; ++k) visit(k);
      }
    };

    load_entries(position);
    for_each_off_diagonal([&](int k) {
      if (pattern.repeats) return load_entries(k);
      kernels.load(factoring.source + pattern.sources[k] * pattern.area(),
                   factoring.source_is_row_major, b, factoring.block(k));
    });
    if (const Elimination kind = factoring.recipe.elimination; kind != Elimination::none) {
      pattern.for_each_update(position, kind, [&](int target, int left, int right) {
        kernels.add_product(b, factoring.block(left), factoring.block(right),
                            factoring.block(target));
      });
    }
    const bool regular = invert_block(factoring.block(position), b, factoring.recipe.swaps_rows());
    F checksum{};
    for_each_off_diagonal([&](int k) {
      std::copy_n(factoring.block(k), pattern.area(), spare);
      checksum += kernels.negated_product(b, factoring.block(position), spare, factoring.block(k));
    });
    if (!regular || !is_finite(checksum)) factoring.note_failure(position);
  }

  void load_entries(int k) const {
    const int b = factoring.pattern.block_size;
    F* const block = factoring.block(k);
    for (int j = 0; j < b; ++j) {
      for (int i = 0; i < b; ++i)
        block[j * b + i] = factoring.initial_entry(k, i, j, factoring.first_term(k, i, j));
    }
  }
};

template <class T, class F>
struct SweepRows {
  RowSweep<T, F> sweep;
  void (*kernel)(const RowSweep<T, F>&, Span);
  int first;

  void operator()(Index begin, Index end) const {
    kernel(sweep, {first + static_cast<int>(begin), first + static_cast<int>(end)});
  }
};

template <class Exec, class T, class F>
class CpuRows {
 public:
  static Pace pace(const Exec& exec, int block_size, Index blocks_in_a_row) {
    const Index row_bytes = Index{sizeof(F)} * block_size * block_size * blocks_in_a_row;
    return {exec.concurrency() == 1 ? Pace::Levels::never : Pace::Levels::if_wide,
            arch::narrow_level_bytes / row_bytes};
  }

  CpuRows(const Exec& exec, const Exec& /*runner*/, const Schedule<Exec>& schedule,
          const Recipe& recipe)
      : has_upper_(recipe.upper),
        threads_(exec.concurrency()),
        spare_pitch_(schedule.pattern.area() + strip_overrun),
        spare_blocks_(
            uninitialized_array<F, Exec>(exec, "tessera::factor::spare", threads_ * spare_pitch_)) {
    constexpr int unrolled = arch::unrolled_block_size<T>;
    const int size = schedule.pattern.block_size;
    with_constant<unrolled + 1>(size <= unrolled ? size : 0, [&]<int Size>() {
      kernels_ = {load_block<Size, T, F>, multiply_blocks<Size, false, F>,
                  multiply_blocks<Size, true, F>};
      sweep_ = sweep_rows<Size, T, F>;
    });
  }

  void factor(const Exec& exec, const Schedule<Exec>& schedule,
              const Factoring<T, F>& factoring) const {
    const auto launch = [&](Span span, bool narrow) {
      const Index grain = narrow ? span.size() : ceil_div(span.size(), threads_);
      launch_ranges("tessera::factor::rows", exec, span.size(), grain,
                    FactorRows<T, F>{factoring, kernels_, spare_blocks_.data(), spare_pitch_, span,
                                     share_of(exec, span.size(), grain)});
    };
    if (factoring.recipe.elimination == Elimination::none)
      return launch({0, schedule.pattern.n}, false);
    for (const LevelGroup& group : schedule.groups) launch(group.positions, group.narrow);
  }

  void solve(const Exec& exec, const Schedule<Exec>& schedule, RowSweep<T, F> sweep) const {
    const auto launch = [&](const LevelGroup& group) {
      const Span span = group.positions;
      launch_ranges("tessera::sweep::rows", exec, span.size(), group.narrow ? span.size() : 1,
                    SweepRows<T, F>{sweep, sweep_, span.begin});
    };
    const std::vector<LevelGroup>& groups = schedule.groups;
    std::ranges::for_each(groups, launch);
    sweep.backward = true;
    // The last level has no upper blocks.
    if (has_upper_) std::for_each(groups.rbegin() + !groups.back().narrow, groups.rend(), launch);
  }

 private:
  bool has_upper_;
  int threads_;  ///< That have a spare block. There may be more by the next factorization.
  Index spare_pitch_;
  ArrayOn<F, Exec> spare_blocks_;
  BlockKernels<T, F> kernels_{};
  void (*sweep_)(const RowSweep<T, F>&, Span) = nullptr;
};

}  // namespace tessera::detail::kernel
