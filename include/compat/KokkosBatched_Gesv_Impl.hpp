#pragma once

#include "KokkosBatched_Gesv.hpp"
