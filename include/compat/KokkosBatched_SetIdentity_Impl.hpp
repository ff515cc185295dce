#pragma once

#include "KokkosBatched_SetIdentity_Decl.hpp"
