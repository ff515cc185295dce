#pragma once

#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

namespace kernel_tests {

/// Runs the threads of a GPU team on one CPU thread. Each runs alone up to its next barrier, which
/// is the most lopsided schedule that a GPU may choose.
class Fibres {
 public:
  static constexpr int warp_size = 32;

  /// Stacks are kept from one team to the next.
  static Fibres& instance() {
    thread_local Fibres fibres;
    return fibres;
  }

  /// Calls body(rank) for every rank. The order flips at each barrier, so that a read which no
  /// barrier separates from a write comes on the wrong side of it sooner or later.
  void run(int threads, bool backwards, const std::function<void(int)>& body) {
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

 private:
  enum class Stop { team_barrier, warp_barrier, returned };

  struct Fibre {
    static constexpr std::size_t stack_bytes = std::size_t{128} * 1024;
    ucontext_t start;
    std::jmp_buf paused;
    bool started = false;
    char stack[stack_bytes];
  };

  struct Thread {
    Fibre* fibre = nullptr;
    Stop stop = Stop::team_barrier;
  };

  /// A warp passes its own barriers without waiting for the other warps.
  void run_warp(int first, int end, bool backwards) {
    for (bool again = true; again; backwards = !backwards) {
      bool at_team_barrier = false;
      again = false;
      for (int step = 0; step < end - first; ++step) {
        rank_ = backwards ? end - 1 - step : first + step;
        Thread& thread = threads_[rank_];
        if (thread.stop == Stop::returned) continue;
        resume(thread);
        again |= thread.stop == Stop::warp_barrier;
        at_team_barrier |= thread.stop == Stop::team_barrier;
      }
      if (again && at_team_barrier) {
        throw std::runtime_error("deadlock: a warp is split between a warp and a team barrier");
      }
    }
  }

  void resume(Thread& thread) {
    if (thread.fibre == nullptr) {
      if (idle_.empty()) add_fibre();
      thread.fibre = idle_.back();
      idle_.pop_back();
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
