#pragma once

#include "KokkosBatched_AddRadial_Decl.hpp"
