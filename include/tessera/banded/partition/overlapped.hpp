#pragma once

#include "tessera/exec/queued_memory.hpp"
#include "tessera/exec/strips.hpp"

/// A factorization of a few long, narrow bands on a GPU, in overlapping partitions. Each step turns
/// a state, the updates that are pending, into the next. A dominant matrix forgets its state:
/// any two fade to the very same bits. So a thread finds the state at the top of its partition by
/// starting from zero some way above it.
///
/// That is speculative. It holds if each partition starts with the bits that the one before it ends
/// with, and then the factor is the one that a single thread would find. Otherwise nothing is
/// written, and a kernel that goes in order takes over.
namespace tessera::detail::kernel {

/// `Steps` has `count` matrices of order `n`; the `State` at `start()`; `load(p, j)` and
/// `store(p, j, column)`; `step(state, column)`, which is false for a bad pivot;
/// the `ahead` that suits its columns, and `info`.
template <class Steps>
struct OverlappedFactor {
  static constexpr const char* routine = "band::overlapped";
  static constexpr Index length = 1024;
  static constexpr Index overlap = 2 * length;  ///< Enough if a state fades by 2% a step.
  enum class Phase { guess, compare, write };
  using State = typename Steps::State;

  struct Edges {
    State top;
    State bottom;
    bool failed;
  };

  Steps steps;
  Index partitions = ceil_div(steps.n, length);
  Phase phase = Phase::guess;
  Edges* edges = nullptr;
  int* missed = nullptr;

  /// Then it calls in_order(is_needed), whose kernel must do nothing if that points to a zero. It
  /// is null if the matrices are too many or too short to try.
  template <class Exec, class InOrder>
  void run(const char* caller, const Exec& exec, const InOrder& in_order) {
    constexpr Index idle_threads = 256;  // For each matrix.
    if (steps.n < 4 * (overlap + 2 * length) || steps.count == 0 ||
        steps.count * idle_threads > exec.concurrency())
      return in_order(nullptr);
    with_queued_memory(caller, exec, count() * sizeof(Edges) + sizeof(int), [&](char* memory) {
      edges = reinterpret_cast<Edges*>(memory);
      missed = reinterpret_cast<int*>(edges + count());
      for (const Phase next : {Phase::guess, Phase::compare, Phase::write}) {
        phase = next;
        EachMember::run(exec, *this);
      }
      in_order(missed);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return steps.count * partitions; }

  KOKKOS_FORCEINLINE_FUNCTION void member(OneThread /*thread*/, Index item) const {
    const Index p = item % steps.count;
    const Index top = item / steps.count * length;
    const Index end = min(top + length, steps.n);
    Edges& own = edges[item];
    if (phase == Phase::guess) {
      if (item == 0) *missed = 0;
      State state = Steps::start();
      const bool arrives = advance(p, state, max(top - overlap, 0), top, false);
      own.top = state;
      own.failed = !arrives || !advance(p, state, top, end, false);
      own.bottom = state;
    } else if (phase == Phase::compare) {
      if (own.failed || (top > 0 && !have_same_bits(own.top, edges[item - steps.count].bottom)))
        Kokkos::atomic_store(missed, 1);
    } else if (*missed == 0) {
      State state = own.top;
      advance(p, state, top, end, true);
      if (top == 0) steps.info[p](0, 0) = 0;
    }
  }

 private:
  /// False at a bad pivot.
  KOKKOS_FORCEINLINE_FUNCTION bool advance(Index p, State& state, Index begin, Index end,
                                           bool stores) const {
    const auto load = [&](Index k) { return steps.load(p, begin + k); };
    const auto step = [&](Index k, auto column) {
      const bool is_definite = Steps::step(state, column);
      if (stores) steps.store(p, begin + k, column);
      return is_definite;
    };
    return with_loads_ahead<Steps::ahead>(end - begin, load, step) == end - begin;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool have_same_bits(const State& one, const State& other) {
    using Words = Kokkos::Array<std::uint32_t, sizeof(State) / sizeof(std::uint32_t)>;
    Words words[2];
    memcpy(&words[0], &one, sizeof(State));
    memcpy(&words[1], &other, sizeof(State));
    bool same = true;
    for (std::size_t k = 0; k < Words::size(); ++k) same &= words[0][k] == words[1][k];
    return same;
  }
};

}  // namespace tessera::detail::kernel
