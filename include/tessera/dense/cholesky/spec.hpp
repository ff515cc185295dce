#pragma once

#include "tessera/dense/cholesky/problem.hpp"
#include "tessera/dense/driver/spec.hpp"

#ifdef TESSERA_ETI
#include "tessera/eti/dense_cholesky.hpp"
#endif
