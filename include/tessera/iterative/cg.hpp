#pragma once

#include "tessera/iterative/space.hpp"

namespace tessera::detail::kernel {

/// Conjugate gradients, after Hestenes and Stiefel.
template <class T>
struct ConjugateGradients {
  // The scalars. A weight or a sum takes two places.
  enum : int { z_sums = 0, q_sums = 2, p_weights = 4, x_weights = 6, r_weights = 8, rho = 10, rr };

  static constexpr Index vectors = 3;
  static constexpr Index scalars = rr + 1;
  static constexpr Index most_sums = 2;

  struct Rule {
    enum class Finds { first_direction, direction, length } finds;
    T* s;

    KOKKOS_FUNCTION void operator()() const {
      if (finds == Finds::length) {
        const auto curvature = real_part(s[q_sums + 1]);
        const auto alpha =
            curvature > 0 && real_part(s[rho]) > 0 ? real_part(s[rho]) / curvature : 0;
        s[x_weights] = s[r_weights] = 1;
        s[x_weights + 1] = alpha;
        s[r_weights + 1] = -alpha;
        return;
      }
      const auto next_rho = real_part(s[z_sums + 1]);
      s[p_weights] = finds == Finds::direction ? next_rho / real_part(s[rho]) : 0;
      s[p_weights + 1] = 1;
      s[rho] = next_rho;
    }
  };

  template <class Exec>
  StopReason run(const Cycle<Exec, T>& cycle) const {
    using Finds = typename Rule::Finds;
    using List = VectorList<T>;
    auto& space = cycle.space;
    T* const s = cycle.scalars;
    T* const r = cycle.r;
    T* const p = cycle.vector(1);
    T* const q = cycle.vector(2);
    for (Finds turn = Finds::first_direction;; turn = Finds::direction) {
      T* const z = cycle.preconditioned(r, cycle.vector(3));
      space.run({.y = z, .sums = s + z_sums, .others = List::of(r)}, Rule{turn, s});
      space.run({p, s + p_weights, List::of(z)});
      cycle.problem.a(p, q);
      space.run({.y = q, .sums = s + q_sums, .others = List::of(p)}, Rule{Finds::length, s});
      space.run({cycle.x, s + x_weights, List::of(p)});
      space.run({r, s + r_weights, List::of(q), s + rr});

      space.fetch();
      const auto energy = real_part(space.seen(s + rho));
      const auto curvature = real_part(space.seen(s + q_sums + 1));
      if (!all_finite(energy, curvature, space.seen(s + rr))) return StopReason::not_a_number;
      if (energy <= 0 || curvature <= 0) return StopReason::indefinite;
      if (!cycle.step_left(space.seen_norm(s + rr))) return StopReason::converged;
    }
  }
};

}  // namespace tessera::detail::kernel
