#pragma once

#include "tessera/banded/lu/cpu.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

template <class T, class Pivot>
struct Backends<GbtrfProblem<T, Pivot>> : Selector<Native<kernel::EachMember>> {};
template <class T, class Pivot>
struct Backends<GbtrsProblem<T, Pivot>> : Selector<Native<kernel::CpuGbtrs, kernel::EachMember>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/banded_lu.hpp"
#endif
