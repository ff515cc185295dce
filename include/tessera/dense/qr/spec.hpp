#pragma once

#include "tessera/dense/driver/spec.hpp"
#include "tessera/dense/qr/problem.hpp"

#ifdef TESSERA_ETI
#include "tessera/eti/dense_qr.hpp"
#endif
