#pragma once

#include "tessera/core/scalar.hpp"

namespace tessera::detail::kernel {

/// Vectors of a workspace at equal steps, as any two are.
template <class T>
struct VectorList {
  const T* first = nullptr;
  int count = 0;
  Index step = 0;

  static VectorList of(const T* only) { return {only, 1}; }
  static VectorList of(const T* one, const T* other) { return {one, 2, other - one}; }

  KOKKOS_FORCEINLINE_FUNCTION const T* operator[](int k) const { return first + k * step; }
};

/// A fused axpy and dot, the one vector operation of the Krylov methods: an update of y and its
/// inner products, in one pass over memory. Its scalars lie on the device, so that the host need
/// not wait for them.
template <class T>
struct FusedUpdate {
  T* y;
  /// y = weights[0] y + the sum of weights[1 + k] terms[k]. A first weight of 0 does not read y.
  /// Null leaves y alone.
  const T* weights = nullptr;
  VectorList<T> terms{};
  /// Gets y^H y, and then each others[k]^H y. Null asks for none.
  T* sums = nullptr;
  VectorList<T> others{};
  /// The diagonal of a real W, with which the sums are (W y)^H (W y) and so on. Null means W = I.
  const T* metric = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION int sum_count() const { return sums ? 1 + others.count : 0; }
  KOKKOS_FORCEINLINE_FUNCTION const T* partner(int sum) const {
    return sum == 0 ? y : others[sum - 1];
  }
};

/// The sums of an update with one other vector.
template <class T>
struct Products {
  T square;   ///< y^H y
  T product;  ///< other^H y
};

template <class T>
FusedUpdate<T> inner_products(T* y, const T* other, Products<T>* sums, const T* metric = nullptr) {
  return {.y = y, .sums = &sums->square, .others = VectorList<T>::of(other), .metric = metric};
}

template <class T, class... Values>
KOKKOS_FORCEINLINE_FUNCTION void set_weights(T* weights, Values... values) {
  ((*weights++ = static_cast<T>(values)), ...);
}

/// Room for the parts of each sum, one for each thread of a CPU or team of a GPU.
template <class T>
struct PartialSums {
  T* data;
  Index parts;
  int* arrivals;  ///< Zero between updates. A GPU counts the teams that have finished.
};

/// An update may end with a scalar recurrence, by which one thread turns its sums into later
/// weights.
struct NoRecurrence {
  KOKKOS_FUNCTION void operator()() const {}
};

}  // namespace tessera::detail::kernel
