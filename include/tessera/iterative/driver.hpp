#pragma once

#include "tessera/iterative/bicgstab.hpp"
#include "tessera/iterative/cg.hpp"
#include "tessera/iterative/gmres.hpp"

/// What the methods share: they run in cycles, and only the true residual between two cycles
/// decides how a solve ends.
namespace tessera::detail::kernel {

template <class T>
struct CopyScaled {
  MatrixRef<const T> from;
  MatrixRef<T> to;
  real_t<T> factor;

  KOKKOS_FUNCTION void operator()(Index i) const {
    to(i, 0) = factor == 0 ? T{} : from(i, 0) * factor;
  }
};

template <class Exec, class T>
class KrylovDriver {
 public:
  template <class Method>
  static void solve(const Exec& exec, const KrylovProblem<T>& problem, BackendSlot& slot,
                    Method method) {
    KrylovSpace<Exec, T> space(problem.routine, exec, slot, problem.x.rows,
                               own_vectors + method.vectors, own_scalars + method.scalars,
                               method.most_sums);
    KrylovDriver(space, problem).iterate([&](const Cycle<Exec, T>& cycle) {
      return method.run(cycle);
    });
  }

 private:
  using Real = real_t<T>;
  using Limits = std::numeric_limits<Real>;
  static constexpr Index own_vectors = 3;  // b, x and r.
  static constexpr Index own_scalars = 3;  // A sum, and two weights.
  /// A cycle that leaves more of the residual than this has stagnated.
  static constexpr double least_progress = 1 - 1e-6;

  KrylovDriver(KrylovSpace<Exec, T>& space, const KrylovProblem<T>& problem)
      : space_(space), problem_(problem), b_(space.vector(0)), x_(space.vector(1)) {}

  void iterate(const std::function<StopReason(const Cycle<Exec, T>&)>& run_cycle) {
    SolveResult& result = problem_.result;
    const auto end = [&](StopReason reason) {
      result.reason = reason;
      result.converged = reason == StopReason::converged;
    };
    Cycle<Exec, T> cycle{space_,  problem_, x_, space_.vector(2), space_.scalars() + own_scalars,
                         take_b()};
    if (cycle.b_norm == 0) {
      copy(own(b_).as_const(), problem_.x, 0);
      return end(StopReason::converged);
    }
    copy(problem_.x.as_const(), own(x_), scale_);

    StopReason reason = StopReason::converged;
    for (bool first = true;; first = false) {
      cycle.r_norm = true_residual(cycle.r);
      const double residual = double{cycle.r_norm} / cycle.b_norm;
      const bool finite = all_finite(residual, cycle.b_norm);
      const bool met = finite && residual <= problem_.settings.tolerance;
      const bool fell = first || residual < least_progress * result.residual;
      const bool out_of_steps = result.iterations >= problem_.settings.max_iterations;
      // The caller keeps the last x rather than a worse one, unless the method was cut short.
      const bool cut_short = out_of_steps || reason == StopReason::indefinite;
      if (first || (finite && (met || fell || cut_short))) {
        result.residual = residual;
        if (!first) copy(own(x_).as_const(), problem_.x, 1 / scale_);
      }

      if (met) return end(StopReason::converged);
      if (!finite) return end(StopReason::not_a_number);
      // A new cycle may get past a breakdown.
      if (reason != StopReason::converged && (reason != StopReason::breakdown || !fell))
        return end(reason);
      if (out_of_steps) return end(StopReason::step_limit);
      if (!fell) return end(StopReason::stagnation);
      reason = run_cycle(cycle);
    }
  }

  /// Copies b, and returns its norm. If that is extreme, the system is scaled by a power of two, so
  /// that no sum of squares leaves the range.
  Real take_b() {
    constexpr int range = Limits::max_exponent;
    const auto take = [&](int exponent) {
      scale_ = std::ldexp(Real{1}, std::clamp(exponent, 2 - range, range - 2));
      copy(problem_.b, own(b_), scale_);
      return norm_after({.y = b_});
    };
    Real norm = take(0);
    if (std::isnan(norm) || (norm > 0 && std::abs(std::ilogb(norm)) < range / 8)) return norm;
    const int rough = (norm > 1 ? -3 : 3) * range / 4;
    if (std::isinf(norm) || norm * norm < Limits::min() / Limits::epsilon()) {
      norm = take(rough);
      return std::isnormal(norm) ? take(rough - std::ilogb(norm)) : norm;
    }
    return take(-std::ilogb(norm));
  }

  Real true_residual(T* r) {
    if (scale_ != 1) {  // Of the x that the caller will get, which may have left the range.
      copy(own(x_).as_const(), own(x_), 1 / scale_);
      copy(own(x_).as_const(), own(x_), scale_);
    }
    T* const weights = space_.scalars() + 1;
    space_.store(weights, {-1, 1});
    problem_.a(x_, r);
    return norm_after({r, weights, VectorList<T>::of(b_)});
  }

  Real norm_after(Pass<T> pass) {
    pass.sums = space_.scalars();
    space_.run(pass);
    space_.fetch();
    return space_.seen_norm(pass.sums);
  }

  MatrixRef<T> own(T* vector) const { return {vector, problem_.x.rows, 1, 1, 0}; }
  void copy(const MatrixRef<const T>& from, const MatrixRef<T>& to, Real factor) const {
    for_each_index(space_.exec(), "tessera::krylov::copy", to.rows,
                   CopyScaled<T>{from, to, factor});
  }

  KrylovSpace<Exec, T>& space_;
  const KrylovProblem<T>& problem_;
  T* b_;
  T* x_;
  Real scale_ = 1;
};

struct NativeKrylov {
  using KeepsState = void;

  template <class Exec, class T>
  static void run(const Exec& exec, const KrylovProblem<T>& problem, const Options& /*options*/,
                  BackendSlot& own_workspace) {
    const SolveOptions& settings = problem.settings;
    if (problem.x.rows == 0) {
      problem.result = SolveResult{true, 0, 0, StopReason::converged};
      return;
    }
    BackendSlot& slot =
        settings.workspace ? WorkspaceAccess::slot_of(*settings.workspace) : own_workspace;
    const auto solve = [&](auto method) {
      KrylovDriver<Exec, T>::solve(exec, problem, slot, method);
    };
    if (problem.method == KrylovMethod::cg) {
      solve(ConjugateGradients<T>{});
    } else if (problem.method == KrylovMethod::bicgstab) {
      solve(BiCgStab<T>{});
    } else {
      const Index restart =
          lesser(problem.x.rows, lesser(settings.restart, settings.max_iterations));
      solve(Gmres<T>{static_cast<int>(restart), static_cast<bool>(problem.m)});
    }
    exec.fence("tessera::krylov: x is ready");
  }
};

}  // namespace tessera::detail::kernel
