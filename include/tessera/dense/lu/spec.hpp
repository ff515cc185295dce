#pragma once

#include "tessera/dense/driver/spec.hpp"
#include "tessera/dense/lu/problem.hpp"

namespace tessera::detail::spec {

template <class T, class Pivot>
struct Backends<LaswpProblem<T, Pivot>> : Selector<Native<kernel::EachMember>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/dense_lu.hpp"
#endif
