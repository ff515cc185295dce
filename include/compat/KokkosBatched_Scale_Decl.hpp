#pragma once

#include "KokkosBlas1_scal.hpp"

namespace KokkosBatched {

using KokkosBlas::SerialScale;
using KokkosBlas::TeamScale;
using KokkosBlas::TeamVectorScale;

}  // namespace KokkosBatched
