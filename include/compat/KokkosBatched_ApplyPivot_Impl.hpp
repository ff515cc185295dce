#pragma once

#include "KokkosBatched_ApplyPivot_Decl.hpp"
