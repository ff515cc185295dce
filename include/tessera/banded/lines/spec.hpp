#pragma once

#include "tessera/banded/lines/cpu.hpp"
#include "tessera/banded/lines/gpu.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

template <class T>
struct Backends<LineProblem<T>> : Selector<Native<kernel::CpuLines, kernel::GpuLines>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/banded_lines.hpp"
#endif
