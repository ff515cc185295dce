#pragma once

#include "KokkosBlas1_axpby.hpp"
#include "KokkosBlas1_dot.hpp"
#include "KokkosBlas1_fill.hpp"
#include "KokkosBlas1_nrm1.hpp"
#include "KokkosBlas1_nrm2.hpp"
#include "KokkosBlas1_nrm2_squared.hpp"
#include "KokkosBlas1_nrminf.hpp"
#include "KokkosBlas1_scal.hpp"
#include "KokkosBlas1_set.hpp"
#include "KokkosBlas1_sum.hpp"
#include "KokkosBlas2_gemv.hpp"
#include "KokkosBlas3_gemm.hpp"
