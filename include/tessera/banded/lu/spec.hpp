#pragma once

#include "tessera/banded/lu/cpu.hpp"
#include "tessera/banded/lu/narrow.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

template <class T, class Pivot>
struct Backends<GbtrfProblem<T, Pivot>> : Selector<Native<kernel::BandLu>> {};
template <class T, class Pivot>
struct Backends<GbtrsProblem<T, Pivot>> : Selector<Native<kernel::CpuGbtrs, kernel::BandLu>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/banded_lu.hpp"
#endif
