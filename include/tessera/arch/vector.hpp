#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstring>

#include "tessera/arch/compiler.hpp"
#include "tessera/core/floating_point.hpp"

// The builtins below are common to g++ and clang. <immintrin.h> would take half as long to parse as
// all of Kokkos. nvcc casts one vector type to another only by its bits.
#if defined(__SSE2__) && !defined(TESSERA_DEVICE_PASS)
#define TESSERA_X86
#endif

/// CPU vector registers. Their width follows the compiler's target, not Kokkos' configuration.
namespace tessera::detail::arch {

#if defined(__AVX512VL__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

#if defined(__AVX512VL__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

inline constexpr int cache_line_bytes = 64;

/// The portable fallback of a vector register, with the same size and alignment, for device code.
template <class Real, int Width>
struct alignas(Width * sizeof(Real)) PortableVector {
  Real lanes[Width];

  KOKKOS_FORCEINLINE_FUNCTION Real operator[](int lane) const { return lanes[lane]; }
  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int lane) { return lanes[lane]; }

#define TESSERA_LANEWISE(op)                                                              \
  KOKKOS_FORCEINLINE_FUNCTION PortableVector operator op(const PortableVector& b) const { \
    PortableVector result;                                                                \
    for (int lane = 0; lane < Width; ++lane) result.lanes[lane] = lanes[lane] op b[lane]; \
    return result;                                                                        \
  }
  TESSERA_LANEWISE(+)
  TESSERA_LANEWISE(-)
  TESSERA_LANEWISE(*)
  TESSERA_LANEWISE(/)
#undef TESSERA_LANEWISE
};

template <class Real, int Width>
struct VectorOf {
#if defined(TESSERA_DEVICE_PASS)
  using type = PortableVector<Real, Width>;
#else
  // NOLINTNEXTLINE(modernize-use-using): g++ drops a dependent attribute from an alias.
  typedef Real type __attribute__((vector_size(Width * sizeof(Real))));
#endif
};

/// The portable fallback of PartialAccess.
template <int Bytes>
struct PortablePartialAccess {
  explicit PortablePartialAccess(int bytes) : words_(bytes / 4) {}

  template <class Vector>
  [[gnu::always_inline]] void load(Vector& to, const void* from) const {
    Pairs pairs{};
    for_each_pair([&](int pair, auto bytes) __attribute__((always_inline)) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, static_cast<const char*>(from) + pair * sizeof(bits), bytes);
      pairs[pair] = bits;
    });
    std::memcpy(&to, &pairs, Bytes);
  }
  template <class Vector>
  [[gnu::always_inline]] void store(void* to, const Vector& from) const {
    Pairs pairs;
    std::memcpy(&pairs, &from, Bytes);
    for_each_pair([&](int pair, auto bytes) __attribute__((always_inline)) {
      const std::uint64_t bits = pairs[pair];
      std::memcpy(static_cast<char*>(to) + pair * sizeof(bits), &bits, bytes);
    });
  }

 private:
  /// Words move in pairs, through registers: a vector that is built in memory loads slowly.
  using Pairs = typename VectorOf<std::uint64_t, Bytes / 8>::type;

  template <class Move>
  [[gnu::always_inline]] void for_each_pair(const Move& move) const {
    TESSERA_UNROLL
    for (int pair = 0; pair < Bytes / 8; ++pair) {
      if (words_ > 2 * pair + 1) {
        move(pair, std::integral_constant<int, 8>{});
      } else if (words_ > 2 * pair) {
        move(pair, std::integral_constant<int, 4>{});
      }
    }
  }

  int words_;
};

/// Loads and stores the first `bytes` of a vector, and touches no memory beyond them.
template <int Bytes>
struct PartialAccess : PortablePartialAccess<Bytes> {
  using PortablePartialAccess<Bytes>::PortablePartialAccess;
};

#if defined(TESSERA_X86) && defined(__AVX512VL__)
#define TESSERA_PARTIAL_ACCESS(Bytes, masked_load, masked_store)                  \
  template <>                                                                     \
  struct PartialAccess<Bytes> {                                                   \
    using Words = VectorOf<float, (Bytes) / 4>::type;                             \
    explicit PartialAccess(int bytes) : mask((1U << (bytes / 4)) - 1) {}          \
    template <class Vector>                                                       \
    void load(Vector& to, const void* from) const {                               \
      to = __builtin_bit_cast(Vector, masked_load(Address{from}, Words{}, mask)); \
    }                                                                             \
    template <class Vector>                                                       \
    void store(void* to, const Vector& from) const {                              \
      masked_store(Address{to}, __builtin_bit_cast(Words, from), mask);           \
    }                                                                             \
    std::uint16_t mask;                                                           \
  };

/// Compilers disagree on the type that these builtins point to.
struct Address {
  const void* pointer;

  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(pointer));
  }
};

TESSERA_PARTIAL_ACCESS(64, __builtin_ia32_loadups512_mask, __builtin_ia32_storeups512_mask)
TESSERA_PARTIAL_ACCESS(32, __builtin_ia32_loadups256_mask, __builtin_ia32_storeups256_mask)
TESSERA_PARTIAL_ACCESS(16, __builtin_ia32_loadups128_mask, __builtin_ia32_storeups128_mask)
#elif defined(TESSERA_X86) && defined(__AVX__)
inline constexpr std::int32_t sliding_mask[16] = {-1, -1, -1, -1, -1, -1, -1, -1};

/// In place of AVX's masked store, which takes some 40 micro-operations on AMD's processors.
template <class Words>
[[gnu::always_inline]] inline void store_in_pieces(char* to, Words from, int bytes) {
  if (bytes == sizeof(Words)) {
    std::memcpy(to, &from, sizeof(Words));
  } else if constexpr (sizeof(Words) == 32) {
    using Half = VectorOf<float, 4>::type;
    Half half{from[0], from[1], from[2], from[3]};
    if (bytes >= 16) {
      std::memcpy(to, &half, 16);
      half = Half{from[4], from[5], from[6], from[7]};
    }
    store_in_pieces(to + (bytes & 16), half, bytes & 15);
  } else {
    if (bytes >= 8) std::memcpy(to, &from, 8);
    if (const float last = bytes >= 8 ? from[2] : from[0]; bytes % 8 != 0)
      std::memcpy(to + (bytes & 8), &last, 4);
  }
}

#define TESSERA_PARTIAL_ACCESS(Bytes, masked_load)                                         \
  template <>                                                                              \
  struct PartialAccess<Bytes> {                                                            \
    using Words = VectorOf<float, (Bytes) / 4>::type;                                      \
    explicit PartialAccess(int bytes) : count(bytes) {                                     \
      std::memcpy(&mask, sliding_mask + 8 - bytes / 4, Bytes);                             \
    }                                                                                      \
    template <class Vector>                                                                \
    void load(Vector& to, const void* from) const {                                        \
      to = __builtin_bit_cast(Vector, masked_load(static_cast<const Words*>(from), mask)); \
    }                                                                                      \
    template <class Vector>                                                                \
    [[gnu::always_inline]] void store(void* to, const Vector& from) const {                \
      store_in_pieces(static_cast<char*>(to), __builtin_bit_cast(Words, from), count);     \
    }                                                                                      \
    VectorOf<int, (Bytes) / 4>::type mask{};                                               \
    int count;                                                                             \
  };

TESSERA_PARTIAL_ACCESS(32, __builtin_ia32_maskloadps256)
TESSERA_PARTIAL_ACCESS(16, __builtin_ia32_maskloadps)
#endif
#undef TESSERA_PARTIAL_ACCESS

/// When few registers are spare, g++ would rather load a vector again for each use.
template <class Vector>
[[gnu::always_inline]] inline void keep_in_register([[maybe_unused]] Vector& vector) {
#if defined(TESSERA_X86) && !defined(__AVX512VL__)
  asm("" : "+x"(vector));
#endif
}

/// Stops a CPU's compiler from vectorizing the short loop that calls it. For a sum, g++ would add
/// the lanes one by one, to keep their order.
KOKKOS_FORCEINLINE_FUNCTION void keep_loop_scalar() {
#if !defined(TESSERA_DEVICE_PASS)
  asm("");
#endif
}

/// Correctly rounded, so that a singular matrix of small integers gets a zero pivot. A relaxed
/// compiler would estimate a float's root, and its reciprocal too.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real square_root(Real x) {
  if constexpr (!relaxed_math) return Kokkos::sqrt(x);
  return as_computed(static_cast<Real>(as_computed(Kokkos::sqrt(as_computed<double>(x)))));
}

/// Keeps a relaxed compiler from regrouping a sum across this real or vector, in a register if it
/// can.
template <class Reals>
KOKKOS_FORCEINLINE_FUNCTION void keep_grouping(Reals& sum) {
#if defined(TESSERA_X86)
  if constexpr (relaxed_math && (std::floating_point<Reals> || sizeof(Reals) == vector_bytes)) {
#if defined(__AVX__)
    asm("" : "+v"(sum));
#else
    asm("" : "+x"(sum));
#endif
    return;
  }
#endif
  sum = as_computed(sum);
}

/// Divides as square_root does: no compiler estimates it.
template <class Vector>
KOKKOS_FORCEINLINE_FUNCTION void divide(Vector& a, const Vector& b) {
#if defined(TESSERA_X86)
  if constexpr (relaxed_math && sizeof(Vector) == vector_bytes && sizeof(a[0]) == sizeof(float)) {
#if defined(__AVX__)
    asm("vdivps %1, %0, %0" : "+v"(a) : "v"(b));
#else
    asm("divps %1, %0" : "+x"(a) : "x"(b));
#endif
    return;
  }
#endif
  a = a / b;
}

/// The portable fallback of take_square_roots.
template <class Real, class Vector>
KOKKOS_FORCEINLINE_FUNCTION void take_square_roots_portably(Vector& vector) {
  auto* lanes = reinterpret_cast<Real*>(&vector);
  for (std::size_t lane = 0; lane < sizeof(Vector) / sizeof(Real); ++lane) {
    lanes[lane] = square_root(lanes[lane]);
  }
}

/// Compilers leave the portable loop scalar, because sqrt may have to set errno.
template <class Real, class Vector>
KOKKOS_FORCEINLINE_FUNCTION void take_square_roots(Vector& vector) {
#if defined(TESSERA_X86)
  if constexpr (sizeof(Vector) == vector_bytes) {
#if defined(__AVX__)
#define TESSERA_SQRT(type) asm("vsqrt" #type " %0, %0" : "+v"(vector))
#else
#define TESSERA_SQRT(type) asm("sqrt" #type " %0, %0" : "+x"(vector))
#endif
    if constexpr (std::is_same_v<Real, double>) {
      TESSERA_SQRT(pd);
    } else {
      TESSERA_SQRT(ps);
    }
#undef TESSERA_SQRT
    return;
  }
#endif
  take_square_roots_portably<Real>(vector);
}

/// Replaces the lanes of `kept` by those of `other` where a > b.
template <class Vector>
KOKKOS_FORCEINLINE_FUNCTION void replace_where_greater(const Vector& a, const Vector& b,
                                                       Vector& kept, const Vector& other) {
#if defined(TESSERA_DEVICE_PASS)
  for (int lane = 0; lane < static_cast<int>(sizeof(a) / sizeof(a[0])); ++lane) {
    if (a[lane] > b[lane]) kept[lane] = other[lane];
  }
#else
  kept = a > b ? other : kept;
#endif
}

/// Sets some bits in the lanes of `flags` where a > b. Those lanes hold integers.
template <class Vector>
KOKKOS_FORCEINLINE_FUNCTION void set_bits_where_greater([[maybe_unused]] const Vector& a,
                                                        [[maybe_unused]] const Vector& b,
                                                        [[maybe_unused]] Vector& flags,
                                                        [[maybe_unused]] int bits) {
#if !defined(TESSERA_DEVICE_PASS)  // Only a CPU gives a lane to each line.
  const auto old = __builtin_bit_cast(decltype(a > b), flags);
  flags = __builtin_bit_cast(Vector, a > b ? old | bits : old);
#endif
}

/// Whether a > b in any lane.
template <class Vector>
KOKKOS_FORCEINLINE_FUNCTION bool any_greater(const Vector& a, const Vector& b) {
#if defined(TESSERA_X86)
  if constexpr (sizeof(Vector) == vector_bytes) {
#if defined(__AVX512VL__)
    constexpr int greater_than = 30, usual_rounding = 4;
    if constexpr (sizeof(a[0]) == sizeof(double)) {
      return __builtin_ia32_cmppd512_mask(a, b, greater_than, 0xff, usual_rounding) != 0;
    } else {
      return __builtin_ia32_cmpps512_mask(a, b, greater_than, 0xffff, usual_rounding) != 0;
    }
#elif defined(__AVX__)
    return __builtin_ia32_movmskps256(__builtin_bit_cast(VectorOf<float, 8>::type, a > b)) != 0;
#else
    return __builtin_ia32_movmskps(__builtin_bit_cast(VectorOf<float, 4>::type, a > b)) != 0;
#endif
  }
#endif
  bool any = false;
  for (int lane = 0; lane < static_cast<int>(sizeof(a) / sizeof(a[0])); ++lane)
    any |= a[lane] > b[lane];
  return any;
}

/// An address to prefetch from. It may run past its array, so it is an integer, not a pointer.
/// Unless it is inlined first, g++ deletes a call that does nothing but prefetch.
struct Prefetcher {
  std::uintptr_t address;

  explicit Prefetcher(const void* base, std::int64_t bytes_ahead = 0)
      : address(reinterpret_cast<std::uintptr_t>(base) + bytes_ahead) {}

  /// Fetches a line, then moves on. Processors with AVX-512 do better to keep it in the second
  /// level.
  [[gnu::always_inline]] void fetch_and_skip(std::int64_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, vector_bytes == 64 ? 2 : 3);
    address += bytes;
  }

  [[gnu::always_inline]] void fetch_range(std::int64_t bytes) {
    for (std::int64_t done = 0; done < bytes; done += cache_line_bytes) {
      fetch_and_skip(cache_line_bytes);
    }
  }
};

/// A range to prefetch a few cache lines at a time, between steps of arithmetic.
struct PrefetchStream {
  Prefetcher next;
  std::int64_t bytes_left;
  std::int64_t due = 0;

  [[gnu::always_inline]] void advance(std::int64_t bytes) {
    if (bytes_left <= 0) return;
    bytes_left -= bytes;
    for (due += bytes; due > 0; due -= cache_line_bytes) next.fetch_and_skip(cache_line_bytes);
  }
};

}  // namespace tessera::detail::arch
