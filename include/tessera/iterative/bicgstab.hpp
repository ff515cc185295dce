#pragma once

#include "tessera/iterative/space.hpp"

namespace tessera::detail::kernel {

/// Van der Vorst's BiCGStab, preconditioned on the right. Where it breaks down it starts afresh,
/// and gives up only if the first step does.
template <class T>
struct BiCgStab {
  // The scalars. A sum takes two places, and a weight two or three.
  enum : int {
    v_sums = 0,
    t_sums = 2,
    r_sums = 4,
    r_weights = 6,
    p_weights = 8,
    x_weights = 11,
    alpha,
    omega,
    rho,
    shadow_square,
  };

  static constexpr Index vectors = 6;
  static constexpr Index scalars = shadow_square + 1;
  static constexpr Index most_sums = 2;

  struct Rule {
    enum class Finds { first_direction, bicg_length, smoothing, direction } finds;
    T* s;

    KOKKOS_FUNCTION static T ratio(T a, T b) { return b == T{} ? T{} : quotient(a, b); }

    KOKKOS_FUNCTION void operator()() const {
      if (finds == Finds::first_direction) {
        s[rho] = s[shadow_square];
      } else if (finds == Finds::bicg_length) {
        // A divisor that is all rounding counts as zero.
        const auto noise = Kokkos::Experimental::epsilon_v<real_t<T>> *
                           Kokkos::sqrt(real_part(s[v_sums])) *
                           Kokkos::sqrt(real_part(s[shadow_square]));
        s[alpha] = Kokkos::abs(s[v_sums + 1]) > noise ? ratio(s[rho], s[v_sums + 1]) : T{};
        s[r_weights + 1] = -s[alpha];
      } else if (finds == Finds::smoothing) {
        s[omega] = ratio(conj_if(true, s[t_sums + 1]), s[t_sums]);
        s[r_weights + 1] = -s[omega];
      } else {
        s[p_weights] = ratio(s[r_sums + 1], s[rho]) * ratio(s[alpha], s[omega]);
        s[p_weights + 2] = -s[p_weights] * s[omega];
        s[rho] = s[r_sums + 1];
      }
    }
  };

  template <class Exec>
  StopReason run(const Cycle<Exec, T>& cycle) const {
    using Finds = typename Rule::Finds;
    using List = VectorList<T>;
    auto& space = cycle.space;
    T* const s = cycle.scalars;
    T* const r = cycle.r;
    T* const shadow = cycle.vector(1);
    T* const p = cycle.vector(2);
    T* const v = cycle.vector(3);
    T* const t = cycle.vector(4);
    for (bool afresh = true;;) {
      if (afresh) {
        space.store(s + r_weights, {1, 0, 0, 1, 0, 1});  // And those of p and x: p = r.
        space.run({shadow, s + p_weights, List::of(r), s + shadow_square},
                  Rule{Finds::first_direction, s});
      }
      space.run({p, s + p_weights, afresh ? List::of(r) : List::of(r, v)});
      T* const p_hat = cycle.preconditioned(p, cycle.vector(5));
      cycle.problem.a(p_hat, v);
      space.run({.y = v, .sums = s + v_sums, .others = List::of(shadow)},
                Rule{Finds::bicg_length, s});
      space.run({r, s + r_weights, List::of(v)});
      T* const r_hat = cycle.preconditioned(r, cycle.vector(6));
      cycle.problem.a(r_hat, t);
      space.run({.y = t, .sums = s + t_sums, .others = List::of(r)}, Rule{Finds::smoothing, s});
      space.run({cycle.x, s + x_weights, List::of(p_hat, r_hat)});
      space.run({r, s + r_weights, List::of(t), s + r_sums, List::of(shadow)},
                Rule{Finds::direction, s});

      space.fetch();
      if (!all_finite(space.seen(s + v_sums), space.seen(s + t_sums), space.seen(s + r_sums)))
        return StopReason::not_a_number;
      if (!cycle.step_left(space.seen_norm(s + r_sums))) return StopReason::converged;
      if (afresh && space.seen(s + alpha) == T{}) return StopReason::breakdown;
      afresh = space.seen(s + p_weights) == T{};
    }
  }
};

}  // namespace tessera::detail::kernel
