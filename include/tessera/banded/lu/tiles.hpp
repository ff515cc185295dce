#pragma once

#include "tessera/dense/driver/staged.hpp"

namespace tessera::detail::kernel {

/// How a team takes band matrices: a *tile* of a few columns at a time. All are powers of two.
struct BandCrew : Crew {
  int tile;

  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return lanes * members; }
  /// From one member to the next in scratch, so that those of a warp meet different banks.
  int spacing_for(int entries) const {
    const int unit = lesser(lanes, 16);
    return (ceil_div(entries, unit) | 1) * unit;
  }
};

/// A MemberStage for each run of `tile` rows of a tall operand.
template <class Entry>
class TileStage {
 public:
  TileStage(const BatchRef<Entry>& tall, const BandCrew& crew, int spacing, int pitch)
      : stages_{
            {{tall.with(tall.top_rows(crew.tile))}, crew.members, spacing, pitch, crew.threads()},
            {{tall.with(tall.top_rows(tall.rows % crew.tile))},
             crew.members,
             spacing,
             pitch,
             crew.threads()}},
        step_(crew.tile * tall.row_stride),
        full_tiles_(static_cast<int>(tall.rows / crew.tile)),
        threads_(crew.threads()) {}

  static bool suits(const BatchRef<Entry>& tall) {
    return tall.pack_shift == 0 && fits<int>(2 * tall.rows) && MemberStage<Entry>::suits({tall});
  }

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void load(int rank, Staged* scratch, Index p, int present,
                                        int tile) const {
    stages_[tile == full_tiles_ ? 1 : 0].load(rank, threads_, scratch, p, present, tile * step_);
  }
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void store(int rank, Staged* scratch, Index p, int present,
                                         int tile) const {
    stages_[tile == full_tiles_ ? 1 : 0].store(rank, threads_, scratch, p, present, tile * step_);
  }

 private:
  MemberStage<Entry> stages_[2];  ///< The second is for a last tile that is cut short.
  Index step_;
  int full_tiles_;
  int threads_;
};

/// `count` rows of a batch of bands from `first` on, with each column of the band as a row.
template <class T>
BatchRef<T> band_columns(const BatchRef<T>& ab, Index first, Index count) {
  return ab.with(ab.transposed().columns(first, count));
}

}  // namespace tessera::detail::kernel
