#pragma once

#include "tessera/banded/tridiagonal/cpu.hpp"
#include "tessera/banded/tridiagonal/gpu.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

using TridiagonalKernels = Selector<Native<kernel::CpuTridiagonal, kernel::GpuTridiagonal>>;

template <class T>
struct Backends<PttrfProblem<T>> : TridiagonalKernels {};
template <class T>
struct Backends<PttrsProblem<T>> : TridiagonalKernels {};
template <class T>
struct Backends<GtsvProblem<T>> : TridiagonalKernels {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/banded_tridiagonal.hpp"
#endif
