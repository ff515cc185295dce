#pragma once

#include "KokkosBatched_QR_Decl.hpp"
