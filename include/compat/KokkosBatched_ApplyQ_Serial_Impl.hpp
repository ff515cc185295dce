#pragma once

#include "KokkosBatched_ApplyQ_Decl.hpp"
