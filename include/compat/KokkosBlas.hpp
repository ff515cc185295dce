#pragma once

#include "KokkosBlas1_axpby.hpp"
#include "KokkosBlas1_nrm2.hpp"
#include "KokkosBlas1_scal.hpp"
#include "KokkosBlas1_set.hpp"
#include "KokkosBlas2_gemv.hpp"
