#pragma once

#include "tessera/dense/driver/fixed_order.hpp"
#include "tessera/dense/driver/in_place.hpp"
#include "tessera/dense/driver/packed.hpp"

namespace tessera::detail::kernel {

struct CpuDense {
  template <class Exec, class Problem>
  static void run(const Exec& exec, const Problem& problem, const Options& /*options*/) {
    launch(exec, problem.routine, problem.algorithm(), problem.systems());
  }

 private:
  template <class Exec, class Algorithm, class Entry, class Step>
  static void launch(const Exec& exec, const char* routine, const Algorithm& algorithm,
                     const Systems<Entry, Step>& systems) {
    using T = std::remove_const_t<Entry>;
    const Index count = systems.count();
    if constexpr (!Scalar<Step>) {  // Reflectors do not work on Packs.
      if (run_with_fixed_order(exec, algorithm, systems)) return;
      const PackedSystems packed(algorithm, systems);
      EachLane<T, Exec> lanes;
      if (count > 1 && !systems.a.empty() &&
          lanes.reserve(routine, exec, count, packed.workspace_bytes(),
                        systems.a.bytes() + systems.b.bytes()))
        return lanes.run("tessera::dense::packed", exec, count, packed);
    }
    SystemsInPlace<Algorithm, Entry, Step>{algorithm, systems}.launch("tessera::dense::in_place",
                                                                      exec);
  }
};

}  // namespace tessera::detail::kernel
