#pragma once

#include "tessera/dense/mixed/products.hpp"
#include "tessera/spec/selector.hpp"

namespace tessera::detail::spec {

template <class T>
struct Backends<MixedProducts<T>> : Selector<Native<kernel::MixedGemm<T>>> {};

}  // namespace tessera::detail::spec

#ifdef TESSERA_ETI
#include "tessera/eti/dense_mixed.hpp"
#endif
