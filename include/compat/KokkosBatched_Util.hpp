#pragma once

#include "KokkosBlas_util.hpp"
#include "KokkosKernels_default_types.hpp"
#include "Kokkos_ArithTraits.hpp"

namespace KokkosBatched {

using KokkosBlas::Algo;
using KokkosBlas::Mode;
using KokkosBlas::Trans;

struct Uplo {
  struct Upper {};
  struct Lower {};
};

struct Side {
  struct Left {};
  struct Right {};
};

template <class T>
struct is_side : std::bool_constant<std::same_as<T, Side::Left> || std::same_as<T, Side::Right>> {};
template <class T>
inline constexpr bool is_side_v = is_side<T>::value;

struct Direct {
  struct Forward {};
  struct Backward {};
};

/// Where the batch index stands.
struct BatchLayout {
  struct Left {};
  struct Right {};
};

struct Diag {
  struct Unit {
    static constexpr bool use_unit_diag = true;
  };
  struct NonUnit {
    static constexpr bool use_unit_diag = false;
  };
};

}  // namespace KokkosBatched
