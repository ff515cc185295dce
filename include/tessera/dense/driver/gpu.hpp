#pragma once

#include "tessera/dense/driver/in_place.hpp"
#include "tessera/dense/driver/staged.hpp"
#include "tessera/dense/driver/streamed.hpp"

namespace tessera::detail::kernel {

/// Chooses a GPU's kernel for a dense solver, from the tables of tuning.hpp.
struct GpuDense {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& options) {
    if constexpr (requires { problem.solving(); }) {
      if (problem.b.cols > arch::staged_rhs) {
        run(exec, problem.factoring(), options);
        return run(exec, problem.solving(), options);
      }
    }
    if (problem.count() > 0) in_parts(exec, problem.algorithm(), problem.systems());
  }

 private:
  /// Cuts the right-hand sides of a solve into parts that fit in scratch.
  template <class Exec, class Algorithm, class Entry, class PivotOrTau>
  static void in_parts(const Exec& exec, const Algorithm& algorithm,
                       const Systems<Entry, PivotOrTau>& systems) {
    if constexpr (Systems<Entry, PivotOrTau>::factors) {
      launch(exec, algorithm, systems);
    } else if (const auto& b = systems.b; !systems.shares_matrix() || b.cols >= b.count) {
      Systems<Entry, PivotOrTau> part = systems;
      for (Index first = 0; first < b.cols; first += arch::staged_rhs) {
        part.b = b.with(b.columns(first, count_before(b.cols, first, arch::staged_rhs)));
        launch(exec, algorithm, part);
      }
    } else {  // One matrix for all: the batch becomes the right-hand sides of far fewer members.
      const auto fold = [&](Index column, Index first, Index count, Index nrhs) {
        Systems<Entry, PivotOrTau> part = systems;
        part.a.count = count;
        part.b = {{{b[first].columns(column, 1).data, b.rows, nrhs, b.row_stride, b.batch_stride},
                   count,
                   nrhs * b.batch_stride}};
        if (count * nrhs > 0) launch(exec, algorithm, part);
      };
      constexpr Index nrhs = arch::shared_staged_rhs;
      for (Index column = 0; column < b.cols; ++column) {
        fold(column, 0, b.count / nrhs, nrhs);
        fold(column, b.count / nrhs * nrhs, 1, b.count % nrhs);
      }
    }
  }

  template <class Exec, class Algorithm, class Entry, class PivotOrTau>
  static void launch(const Exec& exec, const Algorithm& algorithm,
                     const Systems<Entry, PivotOrTau>& systems) {
    using T = std::remove_const_t<Entry>;
    if (const TinySystems<Algorithm, Entry, PivotOrTau> tiny{algorithm, systems};
        tiny.suits() && !systems.is_out_of_place())
      return EachMember::run(exec, tiny);
    if constexpr (!Systems<Entry, PivotOrTau>::factors && !Systems<Entry, PivotOrTau>::has_taus) {
      if (const StreamedSystems streamed(exec, algorithm, systems);
          streamed.suits(arch::gpu_of(exec)))
        return launch_raw_teams("tessera::dense::streamed", exec, streamed.shape(), streamed);
    }
    constexpr auto& sizes = arch::staged_sizes<T, Algorithm::method>;
    int choice = 0;
    while (choice < std::ssize(sizes) && !sizes[choice].serves(systems.a.shape())) ++choice;
    bool done = false;
    with_constant<sizes.size()>(choice, [&]<int Choice>() {
      constexpr arch::StagedSize size = arch::staged_sizes<T, Algorithm::method>[Choice];
      done = stage<StagedSystems<Algorithm, Entry, PivotOrTau, size.tiling, size.min_teams>>(
          exec, algorithm, systems, size.lanes);
    });
    if (!done)
      SystemsInPlace<Algorithm, Entry, PivotOrTau>{algorithm, systems}.launch(
          "tessera::dense::in_place", exec);
  }

  /// False, with nothing done, if a member does not fit in scratch.
  template <class Kernel, class Exec, class Algorithm, class Entry, class PivotOrTau>
  static bool stage(const Exec& exec, const Algorithm& algorithm,
                    const Systems<Entry, PivotOrTau>& systems, int lanes) {
    const arch::Gpu gpu = arch::gpu_of(exec);
    const auto& a = systems.a;
    const Index member_bytes = (a.rows * a.cols + systems.b.rows * systems.b.cols) * sizeof(Entry);
    if (a.empty() || member_bytes > gpu.opt_in_scratch_bytes || !Kernel::suits(systems))
      return false;
    // Beyond a few, each right-hand side gets a thread.
    const Index nrhs = systems.b.cols > few_rhs ? min(systems.b.cols, arch::shared_staged_rhs) : 1;
    const int each = max(lanes, static_cast<int>(std::bit_ceil(static_cast<unsigned>(nrhs))));
    const MemberGrid wanted(gpu.warp_threads,
                            arch::staged_members(each, sizeof(Entry), a.interleaved()), each);
    const auto grid = fit_team(wanted, gpu.opt_in_scratch_bytes, [&](MemberGrid tried) {
      return Index{sizeof(Entry)} * Kernel::layout_of(systems, tried).spacing * tried.members;
    });
    if (grid) Kernel(algorithm, systems, *grid).launch("tessera::dense::staged", exec);
    return grid.has_value();
  }
};

}  // namespace tessera::detail::kernel
