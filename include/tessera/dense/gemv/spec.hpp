#pragma once

#include "tessera/dense/gemm/spec.hpp"
#include "tessera/dense/gemv/gpu.hpp"

namespace tessera::detail {
namespace kernel {

/// GEMM's CPU kernels serve single columns too.
struct CpuGemv {
  template <class Exec, class T>
  static void run(const Exec& exec, const GemmProblem<T>& problem, const Options& /*options*/) {
    BackendSlot state;
    spec::Entry<Exec, GemmProblem<T>>::run(exec, problem, {.backend = Backend::native}, state);
  }
};

}  // namespace kernel

template <class T>
struct spec::Backends<GemvProblem<T>> : Selector<Native<kernel::CpuGemv, kernel::GpuGemv<T>>> {};

}  // namespace tessera::detail

#ifdef TESSERA_ETI
#include "tessera/eti/dense_gemv.hpp"
#endif
