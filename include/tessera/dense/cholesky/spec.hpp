#pragma once

#include "tessera/dense/cholesky/gpu.hpp"
#include "tessera/dense/driver/spec.hpp"

namespace tessera::detail::spec {

template <class T>
struct Backends<PotrfProblem<T>> : Selector<Native<kernel::CpuDense, kernel::GpuCholesky>> {};
template <class T>
struct Backends<PosvProblem<T>> : Selector<Native<kernel::CpuDense, kernel::GpuCholesky>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/dense_cholesky.hpp"
#endif
