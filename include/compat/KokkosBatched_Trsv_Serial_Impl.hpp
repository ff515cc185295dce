#pragma once

#include "KokkosBatched_Trsv_Decl.hpp"
