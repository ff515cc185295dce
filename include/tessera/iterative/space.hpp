#pragma once

#include <vector>

#include "tessera/iterative/cpu.hpp"
#include "tessera/iterative/gpu.hpp"
#include "tessera/iterative/problem.hpp"

namespace tessera::detail::kernel {

struct KrylovRoom : BackendState {
  bool in_use = false;
};

template <class Exec, class T>
struct KrylovArrays : KrylovRoom {
  ArrayOn<T, Exec> entries;
};

/// The vectors and scalars of one solve, and the passes over them.
template <class Exec, class T>
class KrylovSpace {
 public:
  KrylovSpace(const char* routine, const Exec& exec, BackendSlot& slot, Index n, Index vectors,
              Index scalars, Index most_sums)
      : exec_(exec), n_(n), pitch_(pitch_of(n)), seen_(scalars) {
    require(!slot || !static_cast<KrylovRoom&>(*slot).in_use, routine,
            "the workspace is in use by another solve");
    using Arrays = KrylovArrays<Exec, T>;
    if (!dynamic_cast<Arrays*>(slot.get())) slot = std::make_unique<Arrays>();
    auto& entries = static_cast<Arrays&>(*slot).entries;
    const Index needed = vectors * pitch_ + scalars + most_sums * Passes::parts(exec, n);
    if (static_cast<Index>(entries.extent(0)) < needed) {
      entries = {};
      entries = uninitialized_array<T, Exec>(exec, "tessera::krylov::workspace", needed);
    }
    vectors_ = entries.data();
    scalars_ = vectors_ + vectors * pitch_;
    store(scalars_, seen_);  // So that fetch() reads nothing that was never written.
    room_ = static_cast<KrylovRoom*>(slot.get());
    room_->in_use = true;
  }
  ~KrylovSpace() { room_->in_use = false; }
  KrylovSpace(const KrylovSpace&) = delete;
  KrylovSpace& operator=(const KrylovSpace&) = delete;

  const Exec& exec() const { return exec_; }
  T* vector(Index k) const { return vectors_ + k * pitch_; }
  VectorList<T> vectors(const T* first, int count) const { return {first, count, pitch_}; }
  T* scalars() const { return scalars_; }

  template <class Rule = NoRule>
  void run(const Pass<T>& pass, const Rule& rule = {}) const {
    Passes::run(exec_, n_, pass, scalars_ + seen_.size(), rule);
  }

  void store(T* scalar, const std::vector<T>& values) const {
    store_elements(exec_, values.data(), std::ssize(values), scalar);
  }
  /// Waits for the device, and brings every scalar for `seen`.
  void fetch() { fetch_elements(exec_, scalars_, std::ssize(seen_), seen_.data()); }
  T seen(const T* scalar) const { return seen_[scalar - scalars_]; }
  real_t<T> seen_norm(const T* square) const { return Kokkos::sqrt(real_part(seen(square))); }

 private:
  using Passes = std::conditional_t<is_gpu<Exec>, GpuPasses<T>, CpuPasses>;

  /// An odd number of 256 bytes keeps vectors aligned, and out of each other's sets of a cache.
  static Index pitch_of(Index n) {
    constexpr Index unit = 256 / sizeof(T);
    return (ceil_div(n, unit) | 1) * unit;
  }

  Exec exec_;
  Index n_;
  Index pitch_;
  std::vector<T> seen_;
  T* vectors_ = nullptr;
  T* scalars_ = nullptr;
  KrylovRoom* room_ = nullptr;
};

/// What a method works on between two checks of the true residual. A method has `vectors`,
/// `scalars` and `most_sums`, which are its needs, and `run(cycle)`. That improves x and returns
/// `converged` unless it met a fault.
template <class Exec, class T>
struct Cycle {
  using Real = real_t<T>;
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  KrylovSpace<Exec, T>& space;
  const KrylovProblem<T>& problem;
  T* x;
  T* r;        ///< b - A x at the start. The method's own vectors follow it.
  T* scalars;  ///< The method's own.
  Real b_norm;
  Real r_norm = 0;

  T* vector(Index k) const { return r + k * (r - x); }
  /// Where M^-1 v will lie.
  T* preconditioned(T* v, T* room) const {
    if (!problem.m) return v;
    problem.m(v, room);
    return room;
  }

  /// Below rounding, an estimate says nothing of the true residual.
  Real goal() const {
    return greater(static_cast<Real>(problem.settings.tolerance), epsilon) * b_norm;
  }

  /// Counts a step. Returns whether to take another.
  bool step_left(Real estimate) const {
    const int steps = ++problem.result.iterations;
    if (problem.settings.on_step) problem.settings.on_step(steps, double{estimate} / b_norm);
    return estimate > goal() && steps < problem.settings.max_iterations;
  }
};

template <class... Scalars>
bool all_finite(Scalars... values) {
  return (Kokkos::isfinite(Kokkos::abs(values)) && ...);
}

}  // namespace tessera::detail::kernel
