#pragma once

#include "KokkosBatched_Trtri_Decl.hpp"
