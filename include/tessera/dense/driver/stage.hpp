#pragma once

#include "tessera/arch/scratch.hpp"
#include "tessera/dense/driver/systems.hpp"

namespace tessera::detail::kernel {

/// Moves one operand of a team's members between memory and scratch, where matrices are row-major.
/// Threads spread over two of its three axes, first over the one that is fastest in memory so that
/// any layout coalesces, and each loops along the third. `Lower` leaves out the upper triangle.
template <class Entry, bool Lower = false>
class MemberStage {
 public:
  /// Strides take 32 bits.
  static bool suits(const Members<Entry>& batch) {
    return fits<int>(batch.row_stride | batch.col_stride | batch.batch_stride);
  }

  /// In scratch, members lie `spacing` apart and their rows `pitch`.
  MemberStage(const Members<Entry>& batch, int members, int spacing, int pitch, int threads)
      : data_(batch.data),
        listed_(batch.listed),
        batch_stride_(batch.listed ? 0 : batch.batch_stride),
        interleaved_(batch.interleaved()) {
    if (batch.empty()) return;
    const Axis across{batch_stride_, members, spacing, 0, 1};
    Axis fast{batch.row_stride, static_cast<int>(batch.rows), pitch, 1};
    Axis slow{batch.col_stride, static_cast<int>(batch.cols), 1, -1};
    if (fast.extent == 1 || (slow.extent > 1 && slow.stride < fast.stride)) std::swap(fast, slow);
    const bool across_first = interleaved_ && members > 1;
    // Short lines would waste the ends of their sectors, unless the next lines go with them.
    const bool by_members = !across_first && !listed_ && (slow.extent == 1 || fast.extent < 16);
    first_ = across_first ? across : fast;
    second_ = across_first ? fast : by_members ? slow : across;
    loop_ = by_members ? across : slow;
    if (across_first && slow.extent == 1) std::swap(second_, loop_);
    if (Lower && loop_.downwards > 0) {  // Upwards, so that all threads start in the same row.
      first_row_ = loop_.extent - 1;
      first_place_ = first_row_ * loop_.pitch;
      data_ += first_row_ * loop_.stride;
      loop_ = {-loop_.stride, loop_.extent, -loop_.pitch, -1};
    }
    const int plane = first_.extent * second_.extent;
    turns_ = greater(lesser(threads / plane, loop_.extent), 1);
    if (!fits<int>(turns_ * std::abs(loop_.stride))) turns_ = 1;
    places_ = plane * turns_;
    by_first_ = SmallDivisor(first_.extent);
    by_second_ = SmallDivisor(second_.extent);
    turn_pitch_ = turns_ * loop_.pitch;
    turn_stride_ = static_cast<int>(turns_ * loop_.stride);
  }

  /// Starts the copies of `present` members from p on, which lie `shift` entries further.
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void load(int rank, int threads, Staged* scratch, Index p,
                                        int present, Index shift = 0) const {
    for_each(rank, threads, scratch, p, present, shift,
             [&](auto count, const auto& to, const auto& from) {
               if constexpr (!std::same_as<Staged, std::remove_const_t<Entry>>) {
                 unrolled<count>([&](auto u) { *to(u) = narrowed_step(*from(u)); });
               } else if (interleaved_) {  // The team next door wants the rest of each line.
                 unrolled<count>([&](auto u) { arch::start_copy<true>(to(u), from(u), true); });
               } else {
                 unrolled<count>([&](auto u) { arch::start_copy(to(u), from(u), true); });
               }
             });
  }

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void store(int rank, int threads, Staged* scratch, Index p,
                                         int present, Index shift = 0) const {
    for_each(rank, threads, scratch, p, present, shift,
             [&](auto count, const auto& from, const auto& to) {
               Staged values[count];
               unrolled<count>([&](auto u) { values[u] = *from(u); });
               unrolled<count>([&](auto u) { *to(u) = static_cast<Entry>(values[u]); });
             });
  }

 private:
  struct Axis {
    Index stride;
    int extent;
    int pitch;
    int downwards;    ///< What a step along it adds to row - column,
    int onwards = 0;  ///< and to the member.
  };

  /// Calls move(count, place in scratch of u, place in memory of u) for `count` entries u at a
  /// time.
  template <class Staged, class Move>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int rank, int threads, Staged* scratch, Index p,
                                            int present, Index shift, const Move& move) const {
    TESSERA_NO_UNROLL
    for (int place = rank; place < places_; place += threads) {
      const int line = place / by_first_;
      const unsigned i = place - line * first_.extent;
      const int k = line / by_second_;
      const unsigned j = line - k * second_.extent;
      const int member = i * first_.onwards + j * second_.onwards;
      int end = member >= present ? 0 : loop_.onwards != 0 ? present : loop_.extent;
      if constexpr (Lower) {
        const int below = first_row_ + i * first_.downwards + j * second_.downwards;
        end = lesser(end, loop_.downwards < 0                 ? below + 1
                          : loop_.downwards == 0 && below < 0 ? 0
                                                              : end);
      }
      Staged* staged = scratch + static_cast<int>(first_place_ + i * first_.pitch +
                                                  j * second_.pitch + k * loop_.pitch);
      const auto offset = [](unsigned steps, Index stride) {
        return std::uint64_t{steps} * static_cast<unsigned>(stride);
      };
      Entry* entry = data_ + (p * batch_stride_ + shift) +
                     (offset(i, first_.stride) + offset(j, second_.stride)) +
                     Index{k} * static_cast<int>(loop_.stride);
      if (listed_ && member < present) entry += listed_[p + member];
      // The entries go eight at a time, and then in whole fours, twos and ones.
      int left = end - k;
      const auto take = [&](auto count) {
        move(
            count, [&](int u) { return staged + u * turn_pitch_; },
            [&](int u) { return entry + Index{turn_stride_} * u; });
        staged += count * turn_pitch_;
        entry += Index{turn_stride_} * count;
        left -= count * turns_;
      };
      TESSERA_NO_UNROLL
      while (left > 7 * turns_) take(Constant<8>{});
      if (left > 3 * turns_) take(Constant<4>{});
      if (left > turns_) take(Constant<2>{});
      if (left > 0) take(Constant<1>{});
    }
  }

  Entry* data_;
  const Index* listed_;
  Index batch_stride_;
  bool interleaved_;
  int first_place_ = 0;  ///< In scratch, of data_.
  int first_row_ = 0;
  Axis first_{};
  Axis second_{};
  Axis loop_{};
  int places_ = 0;
  int turns_ = 1;  ///< Threads that take turns along the loop.
  int turn_pitch_ = 0;
  int turn_stride_ = 0;
  SmallDivisor by_first_;
  SmallDivisor by_second_;
};

}  // namespace tessera::detail::kernel
