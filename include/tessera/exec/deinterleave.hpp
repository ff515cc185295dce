#pragma once

#include <tuple>

#include "tessera/exec/simd_groups.hpp"

/// For a CPU kernel that takes one member at a time. In an interleaved batch each of a member's
/// entries lies in a cache line and a page of its own, so a group of members is first copied to one
/// column-major matrix after another.
namespace tessera::detail::kernel {

/// One operand of a group. It is the batch's own memory unless that is interleaved.
template <class Entry>
class Deinterleaved {
  using T = std::remove_const_t<Entry>;

 public:
  /// The workspace of a member.
  static Index bytes(const BatchRef<Entry>& batch) {
    if (!batch.present || batch.empty() || !batch.interleaved()) return 0;
    return odd_multiple(batch.rows * batch.cols * Index{sizeof(T)}, arch::cache_line_bytes);
  }

  /// It takes its workspace from `work` on, and moves that on.
  Deinterleaved(const BatchRef<Entry>& batch, Index first, Index count, char*& work)
      : given_(batch), held_(batch) {
    if (!batch.present) return;
    given_.data += batch.offset(first);
    given_.count = count;
    held_ = given_;
    if (bytes(batch) == 0) return;
    copy_ = reinterpret_cast<T*>(std::exchange(work, work + count * bytes(batch)));
    held_ = {
        {copy_, batch.rows, batch.cols, 1, batch.rows}, count, bytes(batch) / Index{sizeof(T)}};
    for_each_entry([](const T& given, T& held) { held = given; });
  }

  const BatchRef<Entry>& held() const { return held_; }

  void give_back() const {
    if constexpr (!std::is_const_v<Entry>) {
      if (copy_) for_each_entry([](T& given, const T& held) { given = held; });
    }
  }

 private:
  template <class Move>
  void for_each_entry(const Move& move) const {
    constexpr Index lookahead = 16;
    const BatchRef<Entry> given = given_;
    const Index spacing = held_.batch_stride;
    const Index ahead = given.cols > 1 ? ceil_div(lookahead, given.rows) * given.col_stride
                                       : lookahead * given.row_stride;
    T* held = copy_;
    for (Index j = 0; j < given.cols; ++j) {
      for (Index i = 0; i < given.rows; ++i, ++held) {
        Entry* const run = &given(i, j);
        arch::Prefetcher(run, ahead * Index{sizeof(T)})
            .fetch_range(given.count * given.batch_stride * Index{sizeof(T)});
        for (Index p = 0; p < given.count; ++p) {
          arch::keep_loop_scalar();
          move(run[p * given.batch_stride], held[p * spacing]);
        }
      }
    }
  }

  BatchRef<Entry> given_;
  BatchRef<Entry> held_;
  T* copy_ = nullptr;
};

/// Calls solve(a, others...) with the operands of each group. False, with nothing done, if none is
/// interleaved or they are too large for a workspace.
template <class Exec, class Solve, class Entry, class... Others>
bool run_deinterleaved(const char* routine, const Exec& exec, Index count, const Solve& solve,
                       const BatchRef<Entry>& a, const BatchRef<Others>&... others) {
  using T = std::remove_const_t<Entry>;
  constexpr Index cached_bytes = Index{1} << 20;
  const Index bytes = (Deinterleaved<Entry>::bytes(a) + ... + Deinterleaved<Others>::bytes(others));
  if (bytes == 0) return false;
  const Index least = arch::cache_line_bytes / sizeof(Pack<T>);
  const Index packs = min(max(cached_bytes / bytes / Pack<T>::size, least), 4 * least);
  const auto solve_group = [=](const SimdGroup<T>& group) {
    char* work = reinterpret_cast<char*>(group.work);
    const std::tuple operands{Deinterleaved<Entry>(a, group.first, group.present, work),
                              Deinterleaved<Others>(others, group.first, group.present, work)...};
    std::apply(
        [&](const auto&... each) {
          solve(each.held()...);
          (each.give_back(), ...);
        },
        operands);
  };
  return run_in_simd_groups(routine, "tessera::deinterleaved", exec,
                            SimdLayout<T>{count, bytes / Index{sizeof(T)}, packs}, count * bytes,
                            solve_group);
}

}  // namespace tessera::detail::kernel
