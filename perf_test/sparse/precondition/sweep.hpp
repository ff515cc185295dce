#pragma once

#include "sparse/solve/problem.hpp"

namespace tessera::bench {

/// The parts of a Newton step, each by itself, in double.
struct PreconditionSweep : SystemSweep {
  Words works{"apply", "refactor"};
};

Jobs jobs_of(const PreconditionSweep& sweep, const Settings& settings);

}  // namespace tessera::bench
