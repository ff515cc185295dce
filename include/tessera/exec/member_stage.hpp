#pragma once

#include <cstdlib>

#include "tessera/exec/stage.hpp"

namespace tessera::detail::kernel {

/// Stages whole matrices: one operand of a team's members, which are row-major in scratch. `Lower`
/// leaves out the upper triangle, unless `whole` says otherwise.
template <class Entry, bool Lower = false>
class MemberStage {
  using Mover = Stage<Lower ? Outline::triangle : Outline::whole>;

 public:
  /// Strides take 32 bits.
  static bool suits(const Members<Entry>& batch) {
    return fits<int>(batch.row_stride | batch.col_stride | batch.batch_stride);
  }

  /// In scratch, members lie `spacing` apart and their rows `pitch`.
  MemberStage(const Members<Entry>& batch, int members, int spacing, int pitch, int threads,
              bool whole = false)
      : data_(batch.data),
        listed_(batch.listed),
        batch_stride_(batch.batch_stride),
        interleaved_(batch.interleaved()) {
    if (batch.empty()) return;
    const StageAxis across{static_cast<int>(batch_stride_), members, spacing, 0, 1};
    StageAxis fast{static_cast<int>(batch.row_stride), static_cast<int>(batch.rows), pitch, -1};
    StageAxis slow{static_cast<int>(batch.col_stride), static_cast<int>(batch.cols), 1, 1};
    if (fast.extent == 1 || (slow.extent > 1 && slow.stride < fast.stride)) std::swap(fast, slow);

    StageWalk walk{{fast, across, slow}};
    if (interleaved_ && members > 1) {
      walk = slow.extent == 1 ? StageWalk{{across, slow, fast}} : StageWalk{{across, fast, slow}};
    } else if (!listed_ && (slow.extent == 1 || fast.extent < 16)) {
      // Short rows would waste the ends of their sectors, unless the next rows go with them.
      walk = {{fast, slow, across}};
    }

    StageAxis& last = walk.axes[2];
    if (Lower && last.slope < 0) {  // From the last row up, so that all threads start together.
      bound_ = last.extent;
      first_place_ = (last.extent - 1) * last.pitch;
      data_ += Index{last.extent - 1} * last.stride;
      last = {-last.stride, last.extent, -last.pitch, 1};
    }
    if (whole) bound_ += static_cast<int>(batch.cols);
    walk.sharing = max(min(threads / (walk.axes[0].extent * walk.axes[1].extent), last.extent), 1);
    if (!fits<int>(Index{walk.sharing} * std::abs(last.stride))) walk.sharing = 1;
    mover_ = Mover(walk);
  }

  /// Starts the copies of `present` members from p on, which lie `shift` entries further.
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void load(int rank, int threads, Staged* scratch, Index p,
                                        int present, Index shift = 0) const {
    mover_.load(rank, threads, box(scratch, p, present, shift), interleaved_);
  }

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void store(int rank, int threads, Staged* scratch, Index p,
                                         int present, Index shift = 0) const {
    mover_.store(rank, threads, box(scratch, p, present, shift));
  }

 private:
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION typename Mover::template Box<Entry, Staged> box(Staged* scratch,
                                                                              Index p, int present,
                                                                              Index shift) const {
    return {data_ + (p * batch_stride_ + shift),
            scratch + first_place_,
            {present, listed_ ? listed_ + p : nullptr},
            bound_};
  }

  Entry* data_;
  const Index* listed_;
  Index batch_stride_;
  bool interleaved_;
  int first_place_ = 0;  ///< In scratch, of data_.
  int bound_ = 1;
  Mover mover_;
};

}  // namespace tessera::detail::kernel
