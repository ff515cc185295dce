#pragma once

#include "KokkosSparse_CrsMatrix.hpp"
#include "KokkosSparse_SortCrs.hpp"
#include "KokkosSparse_spmv.hpp"
