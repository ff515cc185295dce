#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>

#include "KokkosKernels_config.h"
#include "Kokkos_ArithTraits.hpp"

namespace KokkosBlas {

struct Trans {
  struct NoTranspose {};
  struct Transpose {};
  struct ConjTranspose {};
};

struct Mode {
  struct Serial {
    static const char* name() { return "Serial"; }
  };
  struct Team {
    static const char* name() { return "Team"; }
  };
  struct TeamVector {
    static const char* name() { return "TeamVector"; }
  };
};

/// Every variant runs the same kernel.
struct Algo {
  struct Level3 {
    struct Unblocked {
      static const char* name() { return "Unblocked"; }
    };
    struct Blocked {
      static const char* name() { return "Blocked"; }
      KOKKOS_FUNCTION static constexpr int mb() {
        KOKKOS_IF_ON_HOST((return 4;))
        KOKKOS_IF_ON_DEVICE((return 2;))
      }
    };
    struct MKL {
      static const char* name() { return "MKL"; }
    };
    struct CompactMKL {
      static const char* name() { return "CompactMKL"; }
    };
    using Default = Unblocked;
  };

  using Trmm = Level3;
  using Trtri = Level3;
  using QR = Level3;
  using UTV = Level3;
  using Gemm = Level3;
  using Trsm = Level3;
  using LU = Level3;
  using InverseLU = Level3;
  using SolveLU = Level3;
  using Pttrf = Level3;
  using Pttrs = Level3;
  using Getrf = Level3;
  using Getrs = Level3;
  using Gbtrf = Level3;
  using Gbtrs = Level3;

  struct Level2 {
    struct Unblocked {};
    struct Blocked {
      KOKKOS_FUNCTION static constexpr int mb() {
        KOKKOS_IF_ON_HOST((return 4;))
        KOKKOS_IF_ON_DEVICE((return 1;))
      }
    };
    struct MKL {};
    struct CompactMKL {};
    using Default = Unblocked;
  };

  using ApplyQ = Level2;
  using Gemv = Level2;
  using Trsv = Level2;
  using Tbsv = Level2;
  using Pbtrf = Level2;
  using Pbtrs = Level2;
};

template <class T>
struct is_trans
    : std::bool_constant<std::same_as<T, Trans::NoTranspose> || std::same_as<T, Trans::Transpose> ||
                         std::same_as<T, Trans::ConjTranspose>> {};
template <class T>
inline constexpr bool is_trans_v = is_trans<T>::value;

template <class T>
struct is_mode : std::bool_constant<std::same_as<T, Mode::Serial> || std::same_as<T, Mode::Team> ||
                                    std::same_as<T, Mode::TeamVector>> {};
template <class T>
inline constexpr bool is_mode_v = is_mode<T>::value;

template <class T>
struct is_level2
    : std::bool_constant<
          std::same_as<T, Algo::Level2::Unblocked> || std::same_as<T, Algo::Level2::Blocked> ||
          std::same_as<T, Algo::Level2::MKL> || std::same_as<T, Algo::Level2::CompactMKL>> {};
template <class T>
inline constexpr bool is_level2_v = is_level2<T>::value;

}  // namespace KokkosBlas
