#pragma once

#include "tessera/exec/batch_lanes.hpp"
#include "tessera/exec/queued_memory.hpp"

/// SIMD across the batch, on a CPU. A thread copies a few Packs of members to a workspace in the
/// interleaved (compact) layout, where each member has a SIMD lane. There it runs the scalar
/// algorithm on Packs, and copies the results back.
namespace tessera::detail::kernel {

/// A thread may have this much however small the operands are.
inline constexpr Index small_workspace_bytes = Index{8} << 20;

/// The Packs that a thread takes at once from an interleaved batch, where each run of them may lie
/// on a page of its own. Longer runs gain nothing.
template <class P>
inline constexpr Index run_packs = 8 * arch::cache_line_bytes / sizeof(P);

/// The workspace of each Pack of members takes an odd number of cache lines, so that they do not
/// compete for one set.
template <class P>
Index pack_spacing(Index entries) {
  return odd_multiple(entries, arch::cache_line_bytes / sizeof(P));
}

/// Neighbouring members of one slab that are in the workspace together. Only a group of one Pack
/// has spare lanes.
template <class T>
struct SimdGroup {
  using P = Pack<T>;

  Index slab;
  Index first;
  Index present;
  Index packs;
  Index spacing;
  P* work;
  bool is_first;  ///< Of its thread. In one slab, no later group has more Packs.

  /// Calls visit(lanes, pack) until the lanes have covered the group's members of a batch.
  template <class Batch, class Visit>
  void for_each_lanes(const Batch& batch, Index pitch, const Visit& visit) const {
    for (Index pack = 0; pack < packs;) {
      const BatchLanes<std::remove_pointer_t<decltype(batch.data)>> lanes(
          batch, first + pack * P::size, packs - pack, pitch);
      visit(lanes, pack);
      pack += lanes.packs();
    }
  }

  /// Copies the matrices of a batch to `held`, the first Pack's, or with `Stores` back. It goes
  /// along the rows or the columns, whichever are closest in memory. `Lower` leaves out the upper
  /// triangle.
  template <bool Stores, bool Lower = false, class Batch, class Thread = OneThread>
  [[gnu::noinline]] void copy(const Batch& batch, MatrixRef<P> held,
                              const Thread& thread = {}) const {
    if (batch.empty()) return;
    const bool by_columns =
        batch.cols == 1 || (batch.rows > 1 && batch.row_stride < batch.col_stride);
    const Batch rows = by_columns ? batch.each_transposed() : batch;
    held = held.transposed_if(by_columns);
    for_each_lanes(rows, spacing, [&](const auto& lanes, Index pack) {
      thread.for_each(rows.rows, [&](Index i) {
        const Index begin = Lower && by_columns ? i : 0;
        const Index end = Lower && !by_columns ? min(i + 1, rows.cols) : rows.cols;
        P* const row = &held(i, begin) + pack * spacing;
        if constexpr (Stores) {
          lanes.store_row(i, begin, end - begin, row, held.col_stride);
        } else {
          lanes.load_row(i, begin, end - begin, row, held.col_stride);
        }
      });
    });
  }
};

/// How a batch is cut into groups.
template <class T>
struct SimdLayout {
  using P = Pack<T>;

  Index members;  ///< In each slab.
  Index spacing;  ///< The workspace of a Pack of members.
  Index wanted_packs = 1;
  Index extra = 0;  ///< Further workspace, for the whole group.
  Index slabs = 1;
  Index packs =
      max(min(min(wanted_packs, (small_workspace_bytes / Index{sizeof(P)} - extra) / spacing),
              ceil_div(members, P::size)),
          1);

  Index padded() const { return ceil_div(members, P::size) * P::size; }
  Index workspace_bytes() const { return (packs * spacing + extra) * Index{sizeof(P)}; }
};

/// Runs kernels on groups. Its memory is taken before the launch, inside which nothing may throw.
template <class T, class Exec>
class SimdDriver {
  using P = Pack<T>;

 public:
  /// It makes room for each of the layouts, unless that is out of proportion to the operands.
  SimdDriver(const char* routine, const Exec& exec, Index operand_bytes,
             std::initializer_list<SimdLayout<T>> layouts)
      : exec_(exec) {
    constexpr Index most = Index{256} << 20;
    Index threads = 1;
    for (const SimdLayout<T>& layout : layouts) {
      const Index count = max(layout.padded() * layout.slabs, 1);
      threads = max(threads, ceil_div(count, share_of(exec, count, P::size)));
      bytes_ = max(bytes_, ceil_div(layout.workspace_bytes(), arch::cache_line_bytes) *
                               arch::cache_line_bytes);
    }
    if (bytes_ <= min(max(small_workspace_bytes, 2 * operand_bytes / threads), most))
      memory_ = host_workspace(routine, threads * bytes_);
  }

  /// Otherwise the job should run in place.
  bool has_workspace() const { return memory_ != nullptr; }

  /// Each thread calls a copy of `kernel` on each of its groups, so that may keep a state.
  template <class Kernel>
  void run(const char* label, const SimdLayout<T>& layout, const Kernel& kernel) const {
    const Index padded = layout.padded();
    const Index share = share_of(exec_, padded * layout.slabs, P::size);
    launch_ranges(label, exec_, padded * layout.slabs, P::size,
                  [=, memory = memory_, bytes = bytes_](Index begin, Index end) {
                    Kernel own = kernel;
                    P* const work = reinterpret_cast<P*>(memory.get() + begin / share * bytes);
                    Index slab = begin / padded;
                    Index first = begin % padded;
                    for (Index place = begin; place < end;) {
                      const Index left = min(layout.members - first, end - place);
                      const Index packs = max(min(left / P::size, layout.packs), 1);
                      own(SimdGroup<T>{slab, first, min(left, packs * P::size), packs,
                                       layout.spacing, work, place == begin});
                      place += packs * P::size;
                      first += packs * P::size;
                      if (first < padded) continue;
                      first = 0;
                      ++slab;
                    }
                  });
  }

 private:
  Exec exec_;
  Index bytes_ = 0;               ///< For each thread.
  std::shared_ptr<char> memory_;  ///< Shared with the kernel, which may outlive the call.
};

/// False, with nothing done, if the job should run in place.
template <class Exec, class T, class Kernel>
bool run_in_simd_groups(const char* routine, const char* label, const Exec& exec,
                        const SimdLayout<T>& layout, Index operand_bytes, const Kernel& kernel,
                        Index least_members = 2) {
  if (layout.members < least_members) return false;
  const SimdDriver<T, Exec> driver(routine, exec, operand_bytes, {layout});
  if (driver.has_workspace()) driver.run(label, layout, kernel);
  return driver.has_workspace();
}

}  // namespace tessera::detail::kernel
