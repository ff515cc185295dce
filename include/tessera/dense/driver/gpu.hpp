#pragma once

#include "tessera/dense/driver/in_place.hpp"
#include "tessera/dense/driver/staged.hpp"

namespace tessera::detail::kernel {

/// Chooses a GPU's kernel for a dense solver, from the tables of tuning.hpp.
struct GpuDense {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& options) {
    if constexpr (requires { problem.solving(); }) {
      if (problem.b.cols > arch::staged_sides) {
        run(exec, problem.factoring(), options);
        return run(exec, problem.solving(), options);
      }
    }
    if (problem.count() > 0) in_parts(exec, problem.algorithm(), problem.systems());
  }

 private:
  /// Cuts the right-hand sides of a solve into parts that fit in scratch.
  template <class Exec, class Algorithm, class Entry, class Step>
  static void in_parts(const Exec& exec, const Algorithm& algorithm,
                       const Systems<Entry, Step>& systems) {
    if constexpr (!std::is_const_v<Entry>) {
      launch(exec, algorithm, systems);
    } else if (const auto& b = systems.b; !systems.shares_matrix() || b.cols >= b.count) {
      Systems<Entry, Step> part = systems;
      for (Index first = 0; first < b.cols; first += arch::staged_sides) {
        part.b = b.with(b.columns(first, count_before(b.cols, first, arch::staged_sides)));
        launch(exec, algorithm, part);
      }
    } else {  // One matrix for all: the batch becomes the right-hand sides of far fewer members.
      const auto fold = [&](Index side, Index first, Index count, Index sides) {
        Systems<Entry, Step> part = systems;
        part.a.count = count;
        part.b = {{{b[first].columns(side, 1).data, b.rows, sides, b.row_stride, b.batch_stride},
                   count,
                   sides * b.batch_stride}};
        if (count * sides > 0) launch(exec, algorithm, part);
      };
      constexpr Index sides = arch::shared_staged_sides;
      for (Index side = 0; side < b.cols; ++side) {
        fold(side, 0, b.count / sides, sides);
        fold(side, b.count / sides * sides, 1, b.count % sides);
      }
    }
  }

  template <class Exec, class Algorithm, class Entry, class Step>
  static void launch(const Exec& exec, const Algorithm& algorithm,
                     const Systems<Entry, Step>& systems) {
    using T = std::remove_const_t<Entry>;
    if (const TinySystems<Algorithm, Entry, Step> tiny{algorithm, systems}; tiny.suits())
      return EachMember::run(exec, tiny);
    constexpr auto& sizes = arch::staged_sizes<T, Algorithm::method>;
    int choice = 0;
    while (choice < std::ssize(sizes) && !sizes[choice].serves(systems.a.shape())) ++choice;
    bool done = false;
    with_constant<sizes.size()>(choice, [&]<int Choice>() {
      constexpr arch::StagedSize size = arch::staged_sizes<T, Algorithm::method>[Choice];
      done = stage<StagedSystems<Algorithm, Entry, Step, size.cut, size.min_teams>>(
          exec, algorithm, systems, size.lanes);
    });
    if (!done)
      SystemsInPlace<Algorithm, Entry, Step>{algorithm, systems}.launch("tessera::dense::in_place",
                                                                        exec);
  }

  /// False, with nothing done, if a member does not fit in scratch.
  template <class Kernel, class Exec, class Algorithm, class Entry, class Step>
  static bool stage(const Exec& exec, const Algorithm& algorithm,
                    const Systems<Entry, Step>& systems, int lanes) {
    const arch::Gpu gpu = arch::gpu_of(exec);
    const auto& a = systems.a;
    const Index member_bytes = (a.rows * a.cols + systems.b.rows * systems.b.cols) * sizeof(Entry);
    if (a.empty() || member_bytes > gpu.lean_scratch_bytes || !Kernel::suits(systems)) return false;
    // Beyond a few, each right-hand side gets a thread.
    const Index sides =
        systems.b.cols > few_sides ? lesser(systems.b.cols, arch::shared_staged_sides) : 1;
    Crew crew{greater(lanes, static_cast<int>(std::bit_ceil(static_cast<unsigned>(sides)))), 0};
    crew.members = arch::staged_members(crew.lanes, sizeof(Entry), a.interleaved());
    for (; crew.members > 0; crew.members /= 2) {
      crew.lanes = greater(crew.lanes, gpu.warp_threads / crew.members);
      const Index bytes = Index{sizeof(Entry)} * Kernel::layout_of(systems, crew).spacing;
      if (bytes * crew.members > gpu.lean_scratch_bytes) continue;
      Kernel(algorithm, systems, crew).launch("tessera::dense::staged", exec);
      return true;
    }
    return false;
  }
};

}  // namespace tessera::detail::kernel
