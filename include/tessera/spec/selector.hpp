#pragma once

#include "tessera/core/error.hpp"
#include "tessera/core/options.hpp"
#include "tessera/exec/launch.hpp"

/// The way from a public call to a kernel. A problem has `routine`, its name; `Options`; and
/// `validate()`.
namespace tessera::detail::spec {

/// Tessera's own code, which serves every valid problem. Each has run(exec, problem, options), and
/// one that names a type `KeepsState` also gets the state.
template <class OnCpu, class OnGpu = OnCpu>
struct Native {
  template <class Exec>
  using On = std::conditional_t<kernel::is_gpu<Exec>, OnGpu, OnCpu>;
};

/// Chooses among the back ends of one routine.
///
/// A vendor has an `id`; `supports<Exec, Problem>`, with the sentence `needs` to explain a false;
/// `refusal(problem, options)`, a reason or null; and `run(exec, problem, options, state)`. It has
/// `faster_than_native(problem)` if that was ever measured, and for a plan `prepare`, which makes
/// the state.
template <class Own, class... Vendors>
struct Selector {
  template <class Exec, class Problem, class Options>
  static Backend choose(const Problem& problem, const Options& options) {
    if (options.backend == Backend::native) return Backend::native;
    const bool automatic = options.backend == Backend::automatic;
    Backend choice = Backend::native;
    const char* reason = "it has no such routine";
    for_each_vendor([&]<class Vendor>() {
      if (Vendor::id == options.backend) reason = refusal<Vendor, Exec>(problem, options);
      if constexpr (Vendor::template supports<Exec, Problem> &&
                    requires { Vendor::faster_than_native(problem); }) {
        if (automatic && Vendor::faster_than_native(problem) && !Vendor::refusal(problem, options))
          choice = Vendor::id;
      }
    });
    if (automatic) return choice;
    if (reason)
      fail(problem.routine, "back end ", name(options.backend), " cannot serve: ", reason);
    return options.backend;
  }

  template <class Exec, class Problem, class Options>
  [[gnu::cold]] static Selection explain(const Problem& problem, const Options& options) {
    Selection selection{choose<Exec>(problem, options), {}};
    const auto pass_over = [&](Backend backend, const char* reason) {
      const char* otherwise = options.backend == Backend::automatic
                                  ? "it was not measured faster for this problem"
                                  : "another back end was asked for";
      if (backend != selection.backend)
        selection.passed_over.push_back({backend, reason ? reason : otherwise});
    };
    pass_over(Backend::native, nullptr);
    for_each_vendor(
        [&]<class Vendor>() { pass_over(Vendor::id, refusal<Vendor, Exec>(problem, options)); });
    return selection;
  }

  /// A vendor's error is never retried elsewhere: the output may be half written.
  template <class Exec, class Problem, class Options>
  static void run(const Exec& exec, const Problem& problem, const Options& options,
                  BackendSlot& state) {
    if (options.explain) *options.explain = explain<Exec>(problem, options);
    [[maybe_unused]] const Backend choice = choose<Exec>(problem, options);
    bool done = false;
    for_each_vendor([&]<class Vendor>() {
      if constexpr (Vendor::template supports<Exec, Problem>) {
        if (!gets_call<Vendor>(choice, problem)) return;
        Vendor::run(exec, problem, options, state);
        done = true;
      }
    });
    if (done) return;
    using Kernel = typename Own::template On<Exec>;
    if constexpr (requires { typename Kernel::KeepsState; }) {
      Kernel::run(exec, problem, options, state);
    } else {
      Kernel::run(exec, problem, options);
    }
  }

  /// Makes a forced vendor's state ahead of its first run. If it cannot serve, that run says so.
  template <class Exec, class Problem, class Options>
  static void prepare(const Exec& exec, const Problem& problem, const Options& options,
                      BackendSlot& state) {
    for_each_vendor([&]<class Vendor>() {
      if constexpr (Vendor::template supports<Exec, Problem>) {
        if (gets_call<Vendor>(options.backend, problem) && !Vendor::refusal(problem, options))
          Vendor::prepare(exec, problem, state);
      }
    });
  }

 private:
  /// Vendors differ on empty sizes and on alpha = 0, so those run native.
  template <class Vendor, class Problem>
  static bool gets_call(Backend choice, const Problem& problem) {
    return Vendor::id == choice && !problem.is_trivial();
  }

  template <class Visit>
  static void for_each_vendor([[maybe_unused]] const Visit& visit) {
    (visit.template operator()<Vendors>(), ...);
  }

  template <class Vendor, class Exec, class Problem, class Options>
  static const char* refusal(const Problem& problem, const Options& options) {
    if constexpr (Vendor::template supports<Exec, Problem>) {
      return Vendor::refusal(problem, options);
    } else {
      return Vendor::needs;
    }
  }
};

/// Each routine's spec.hpp derives this from a Selector.
template <class Problem>
struct Backends;

/// What Tessera::eti precompiles.
template <class Exec, class Problem>
struct Entry {
  static void run(const Exec& exec, const Problem& problem,
                  const typename Problem::Options& options, BackendSlot& state);
};

// Outside its class: compilers instantiate an inline body in spite of `extern template`.
template <class Exec, class Problem>
void Entry<Exec, Problem>::run(const Exec& exec, const Problem& problem,
                               const typename Problem::Options& options, BackendSlot& state) {
  Backends<Problem>::run(exec, problem, options, state);
}

template <class Exec, class Problem>
void run(const Exec& exec, const Problem& problem, const typename Problem::Options& options = {}) {
  problem.validate();
  BackendSlot state;
  Entry<Exec, Problem>::run(exec, problem, options, state);
}

template <class Exec, class Problem>
Selection explain(const Problem& problem, const typename Problem::Options& options) {
  problem.validate();
  return Backends<Problem>::template explain<Exec>(problem, options);
}

}  // namespace tessera::detail::spec
