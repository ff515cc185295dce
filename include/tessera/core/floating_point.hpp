#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

/// Tests of real numbers that stay true under -ffast-math, since headers take their user's flags.
namespace tessera::detail {

/// Whether the compiler may regroup arithmetic, or assume that no value is a NaN or an infinity.
/// Intel's does by default, and no macro tells.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__INTEL_LLVM_COMPILER)
inline constexpr bool relaxed_math = true;
#else
inline constexpr bool relaxed_math = false;
#endif

/// The same value, but even a relaxed compiler knows nothing of how it came about.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T as_computed(T value) {
  if constexpr (relaxed_math) {
    KOKKOS_IF_ON_HOST((asm("" : "+m"(value));))
    KOKKOS_IF_ON_DEVICE((if constexpr (std::is_arithmetic_v<T>) {
      const volatile T hidden = value;
      value = hidden;
    }))
  }
  return value;
}

/// The bits of |value|, less those of an infinity: zero for one, and positive for a NaN.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION auto bits_beyond_finite(Real value) {
  if constexpr (std::same_as<Real, float>) {
    return (as_computed(Kokkos::bit_cast<std::int32_t>(value)) & 0x7fffffff) - 0x7f800000;
  } else {
    const auto bits = as_computed(Kokkos::bit_cast<std::int64_t>(static_cast<double>(value)));
    return (bits & 0x7fffffffffffffff) - 0x7ff0000000000000;
  }
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(Real value) {
  return relaxed_math ? bits_beyond_finite(value) > 0 : Kokkos::isnan(value);
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real value) {
  return relaxed_math ? bits_beyond_finite(value) < 0 : Kokkos::isfinite(value);
}

/// False for a NaN.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_positive(Real value) {
  return (!relaxed_math || !is_nan(value)) && value > 0;
}

/// Whether a size is below a finite limit. False for a NaN.
template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_below(Real size, Real limit) {
  return (!relaxed_math || is_finite(size)) && size < limit;
}

}  // namespace tessera::detail
