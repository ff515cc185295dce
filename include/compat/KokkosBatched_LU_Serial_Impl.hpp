#pragma once

#include "KokkosBatched_LU_Decl.hpp"
