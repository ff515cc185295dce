#pragma once

#include "tessera/dense/driver/spec.hpp"
#include "tessera/dense/cholesky/problem.hpp"

#ifdef TESSERA_ETI
#include "tessera/eti/dense_cholesky.hpp"
#endif
