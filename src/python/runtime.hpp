#pragma once

#include <Kokkos_Core.hpp>
#include <mutex>

#include "calls.hpp"
#include "tessera/core/error.hpp"
#include "tessera/core/scalar.hpp"

namespace tessera::python {

using Host = Kokkos::DefaultHostExecutionSpace;

/// One call's turn. It starts Kokkos if need be. On a GPU, what is queued during its life comes
/// after the earlier work of the caller's stream and before the later.
class Turn {
 public:
  /// What a plan keeps must not depend on the stream of one call.
  enum class Use { once, kept };

  Turn(int device, Stream stream, Use use = Use::kept);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

#if defined(KOKKOS_ENABLE_CUDA)
  /// On CUDA's default stream if that is the caller's. A caller may destroy any other, so the
  /// module's own stands in for it.
  const Kokkos::Cuda& gpu() const;

  static constexpr Index pinned_count = 1024;
  /// Memory that both the GPU and the host reach.
  static int* pinned();
#endif

  /// Throws once the interpreter is ending, so that a solve on another thread stops.
  static void require_running();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  [[maybe_unused]] Stream stream_;
  [[maybe_unused]] bool takes_own_stream_;
};

/// Returns visit(exec) for the space that holds the array, during a Turn.
template <class Visit>
auto on_device_of(const Array& array, Stream stream, Turn::Use use, const Visit& visit) {
  const Turn turn(array.device, stream, use);
#if defined(KOKKOS_ENABLE_CUDA)
  if (array.device != host) return visit(turn.gpu());
#endif
  return visit(Host());
}

/// Returns visit(T{}) for the scalar that the array holds.
template <class Visit>
auto with_scalar_of(const Array& array, const Visit& visit) {
  if (array.dtype == Dtype::float32) return visit(float{});
  if (array.dtype == Dtype::complex64) return visit(Kokkos::complex<float>{});
  if (array.dtype == Dtype::complex128) return visit(Kokkos::complex<double>{});
  return visit(double{});
}

template <class T>
inline constexpr Dtype dtype_of =
    std::same_as<T, int>    ? Dtype::int32
    : detail::is_complex<T> ? (detail::is_double<T> ? Dtype::complex128 : Dtype::complex64)
    : detail::is_double<T>  ? Dtype::float64
                            : Dtype::float32;

template <class Data, class Exec>
using Strided =
    Kokkos::View<Data, Kokkos::LayoutStride, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;

/// The package passes only what fits. This makes sure that a slip of its own is no crash.
template <class T, class Exec>
Strided<T***, Exec> matrices(const Operand& operand, Index count) {
  const auto& [array, rows, cols] = operand;
  const bool is_whole = array.size == count * rows * cols;
  detail::require(array.dtype == dtype_of<T> &&
                      (array.device == host) == std::same_as<Exec, Host> && rows >= 0 &&
                      cols >= 0 && (is_whole || array.size == rows * cols) &&
                      reinterpret_cast<std::uintptr_t>(array.data) % alignof(T) == 0,
                  "python", "an operand has the wrong type, device, size or alignment");
  return Strided<T***, Exec>(
      static_cast<T*>(array.data),
      Kokkos::LayoutStride(count, is_whole ? rows * cols : 0, rows, cols, cols, 1));
}

template <class T, class Exec>
Strided<T**, Exec> one_matrix(const Operand& operand) {
  return Strided<T**, Exec>(matrices<T, Exec>(operand, 1).data(),
                            Kokkos::LayoutStride(operand.rows, operand.cols, operand.cols, 1));
}

template <class T, class Exec>
auto flat(const Array& array) {
  return Kokkos::View<T*, typename Exec::memory_space, Kokkos::MemoryUnmanaged>(
      matrices<T, Exec>({array, array.size, 1}, 1).data(), array.size);
}

}  // namespace tessera::python
