#pragma once

#include "tessera/dense/driver/spec.hpp"
#include "tessera/dense/triangular/problem.hpp"

#ifdef TESSERA_ETI
#include "tessera/eti/dense_triangular.hpp"
#endif
