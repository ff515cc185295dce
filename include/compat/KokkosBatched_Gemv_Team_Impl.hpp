#pragma once

#include "KokkosBatched_Gemv_Decl.hpp"
