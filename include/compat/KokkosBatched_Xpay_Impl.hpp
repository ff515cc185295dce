#pragma once

#include "KokkosBatched_Xpay.hpp"
