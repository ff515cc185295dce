#pragma once

#include "tessera/banded/lu/cpu.hpp"
#include "tessera/banded/lu/gpu.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

template <class T, class Pivot>
struct Backends<GbtrfProblem<T, Pivot>> : Selector<Native<kernel::CpuGbtrf, kernel::GpuBandLu>> {};
template <class T, class Pivot>
struct Backends<GbtrsProblem<T, Pivot>> : Selector<Native<kernel::CpuGbtrs, kernel::GpuBandLu>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/banded_lu.hpp"
#endif
