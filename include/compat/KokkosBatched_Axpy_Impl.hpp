#pragma once

#include "KokkosBatched_Axpy.hpp"
