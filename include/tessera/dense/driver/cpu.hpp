#pragma once

#include "tessera/dense/driver/fixed_order.hpp"
#include "tessera/dense/driver/in_place.hpp"
#include "tessera/dense/driver/packed.hpp"
#include "tessera/exec/deinterleave.hpp"

namespace tessera::detail::kernel {

struct CpuDense {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    const auto systems = problem.systems();
    if constexpr (!decltype(systems)::has_taus) {
      if (!is_best_in_place(systems) &&
          (run_with_fixed_order(exec, problem.algorithm(), systems) ||
           in_lanes(exec, problem.routine, problem.algorithm(), systems)))
        return;
    } else if constexpr (requires { problem.algorithm_in_lanes(); }) {
      if (systems.a.rows * systems.a.cols <= arch::packed_qr_entries &&
          in_lanes(exec, problem.routine, problem.algorithm_in_lanes(), systems))
        return;
    }
    one_by_one(exec, problem.routine, problem.algorithm(), systems);
  }

 private:
  /// A solve with one right-hand side uses each entry once, so a transpose to few lanes costs more
  /// than it saves.
  template <class Entry, class Pivot>
  static bool is_best_in_place(const Systems<Entry, Pivot>& systems) {
    return !systems.factors && systems.b.cols == 1 && systems.a.rows > arch::tiny_order &&
           systems.a.rows <= arch::unpacked_solve_order<std::remove_const_t<Entry>> &&
           !systems.shares_matrix() && !systems.a.interleaved();
  }

  /// False, with nothing done, if the systems should run one by one.
  template <class Exec, class Algorithm, class Entry, class PivotOrTau>
  static bool in_lanes(const Exec& exec, const char* routine, const Algorithm& algorithm,
                       const Systems<Entry, PivotOrTau>& systems) {
    const PackedSystems packed(algorithm, systems);
    return !systems.a.empty() &&
           run_in_simd_groups(routine, "tessera::dense::packed", exec, packed.layout(),
                              systems.a.bytes() + systems.b.bytes(), packed,
                              systems.is_out_of_place() ? 1 : 2);
  }

  template <class Exec, class Algorithm, class Entry, class PivotOrTau>
  static void one_by_one(const Exec& exec, const char* routine, const Algorithm& algorithm,
                         const Systems<Entry, PivotOrTau>& systems) {
    using InPlace = SystemsInPlace<Algorithm, Entry, PivotOrTau>;
    // The routines other than QR's take an interleaved batch in lanes.
    if constexpr (Systems<Entry, PivotOrTau>::has_taus) {
      const auto on_copies = [algorithm](const auto& a, const auto& b, const auto& taus,
                                         const auto& info) {
        InPlace{algorithm, {{a}, {b}, {taus}, {info}}}(0, a.count);
      };
      if (run_deinterleaved(routine, exec, systems.count(), on_copies, false, systems.a, systems.b,
                            systems.pivots_or_tau, systems.info))
        return;
    }
    InPlace{algorithm, systems}.launch("tessera::dense::in_place", exec);
  }
};

}  // namespace tessera::detail::kernel
