#pragma once

#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "tessera/arch/scratch.hpp"

namespace kernel_tests {

/// Runs the threads of a GPU team on one CPU thread. Each runs alone up to its next barrier, which
/// is the most lopsided schedule that a GPU may choose.
///
/// An asynchronous copy is as early and as late as a GPU's may be: its target turns to NaN when it
/// starts, and gets its value only when its thread waits for it.
class Fibres : tessera::detail::arch::HostCopyQueue {
 public:
  /// Stacks are kept from one team to the next.
  static Fibres& instance() {
    thread_local Fibres fibres;
    return fibres;
  }

  /// Calls body(rank) for every rank. The order flips at each barrier, so that a read which no
  /// barrier separates from a write comes on the wrong side of it sooner or later.
  void run(int threads, int warp_size, bool backwards, const std::function<void(int)>& body) {
    installed = this;
    body_ = &body;
    threads_.assign(threads, Thread{});
    const int warps = (threads + warp_size - 1) / warp_size;
    for (running_ = threads; running_ > 0; backwards = !backwards) {
      for (int step = 0; step < warps; ++step) {
        const int first = (backwards ? warps - 1 - step : step) * warp_size;
        run_warp(first, std::min(first + warp_size, threads), backwards);
      }
    }
  }

  void team_barrier() { pause(Stop::team_barrier); }
  void warp_barrier() { pause(Stop::warp_barrier); }

  /// Whether it holds in any lane of the warp. Lanes that are not at a vote have no say.
  bool vote(bool holds) {
    threads_[rank_].vote = holds;
    pause(Stop::vote);
    return threads_[rank_].vote;
  }

 private:
  enum class Stop { team_barrier, warp_barrier, vote, returned };

  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
    int group;
  };

  struct Fibre {
    static constexpr std::size_t stack_bytes = std::size_t{128} * 1024;
    ucontext_t start;
    std::jmp_buf paused;
    bool started = false;
    std::vector<Copy> copies;
    char stack[stack_bytes];
  };

  struct Thread {
    Fibre* fibre = nullptr;
    Stop stop = Stop::warp_barrier;
    bool vote = false;
    int committed_groups = 0;
  };

  void start(void* to, const void* from, std::size_t bytes) override {
    std::memset(to, 0xff, bytes);
    const Thread& thread = threads_[rank_];
    thread.fibre->copies.push_back({to, from, bytes, thread.committed_groups});
  }

  void commit() override { ++threads_[rank_].committed_groups; }

  void await(int pending) override {
    const Thread& thread = threads_[rank_];
    std::erase_if(thread.fibre->copies, [&](const Copy& copy) {
      if (copy.group >= thread.committed_groups - pending) return false;
      copy.from ? std::memcpy(copy.to, copy.from, copy.bytes) : std::memset(copy.to, 0, copy.bytes);
      return true;
    });
  }

  /// A warp passes its own barriers without waiting for the other warps. The halves of a warp of 64
  /// may part: one then goes on alone until it too is at the team's barrier.
  void run_warp(int first, int end, bool backwards) {
    const std::span lanes(threads_.begin() + first, threads_.begin() + end);
    for (Thread& lane : lanes) {
      if (lane.stop == Stop::team_barrier) lane.stop = Stop::warp_barrier;
    }
    for (; std::ranges::any_of(lanes, is_within_warp); backwards = !backwards) {
      for (int step = 0; step < end - first; ++step) {
        rank_ = backwards ? end - 1 - step : first + step;
        if (is_within_warp(threads_[rank_])) resume(threads_[rank_]);
      }
      bool any = false;
      for (const Thread& lane : lanes) any |= lane.stop == Stop::vote && lane.vote;
      for (Thread& lane : lanes) lane.vote = any;
      for (int half = 0; half < end - first; half += 32)
        require_together(lanes.subspan(half, std::min(32, end - first - half)));
    }
  }

  static bool is_within_warp(const Thread& lane) {
    return lane.stop == Stop::warp_barrier || lane.stop == Stop::vote;
  }

  static void require_together(std::span<Thread> lanes) {
    if (std::ranges::any_of(lanes, is_within_warp) &&
        std::ranges::count(lanes, Stop::team_barrier, &Thread::stop) > 0) {
      throw std::runtime_error("deadlock: a warp is split between a warp and a team barrier");
    }
  }

  void resume(Thread& thread) {
    if (thread.fibre == nullptr) {
      if (idle_.empty()) add_fibre();
      thread.fibre = idle_.back();
      idle_.pop_back();
      thread.fibre->copies.clear();
    }
    switch_to(*thread.fibre);
    if (thread.stop == Stop::returned) {
      idle_.push_back(thread.fibre);
      --running_;
    }
  }

  /// By jumps, since swapcontext makes a system call every time.
  [[gnu::noinline]] void switch_to(Fibre& fibre) {
    if (_setjmp(scheduler_) != 0) return;
    if (fibre.started) _longjmp(fibre.paused, 1);
    fibre.started = true;
    setcontext(&fibre.start);
  }

  [[gnu::noinline]] void pause(Stop stop) {
    Thread& thread = threads_[rank_];
    thread.stop = stop;
    if (_setjmp(thread.fibre->paused) == 0) _longjmp(scheduler_, 1);
  }

  [[gnu::noinline]] void add_fibre() {
    idle_.push_back(fibres_.emplace_back(std::make_unique_for_overwrite<Fibre>()).get());
    ucontext_t* context = &idle_.back()->start;
    getcontext(context);
    context->uc_stack.ss_sp = idle_.back()->stack;
    context->uc_stack.ss_size = Fibre::stack_bytes;
    context->uc_link = nullptr;
    makecontext(context, serve, 0);
  }

  static void serve() {
    for (Fibres& self = instance();; self.pause(Stop::returned)) (*self.body_)(self.rank_);
  }

  std::vector<std::unique_ptr<Fibre>> fibres_;
  std::vector<Fibre*> idle_;
  std::vector<Thread> threads_;
  std::jmp_buf scheduler_{};
  const std::function<void(int)>* body_ = nullptr;
  int rank_ = 0;
  int running_ = 0;
};

}  // namespace kernel_tests
