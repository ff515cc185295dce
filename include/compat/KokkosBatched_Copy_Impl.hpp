#pragma once

#include "KokkosBatched_Copy_Decl.hpp"
