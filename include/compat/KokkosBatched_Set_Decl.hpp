#pragma once

#include "KokkosBlas1_set.hpp"

namespace KokkosBatched {

using KokkosBlas::SerialSet;
using KokkosBlas::TeamSet;
using KokkosBlas::TeamVectorSet;

}  // namespace KokkosBatched
