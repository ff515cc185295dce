#pragma once

#include "KokkosBatched_Trsm_Decl.hpp"
