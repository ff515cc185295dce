#pragma once

#include <optional>
#include <vector>

#include "tessera/exec/fit_team.hpp"
#include "tessera/exec/readback.hpp"
#include "tessera/iterative/krylov/cpu.hpp"
#include "tessera/iterative/krylov/gpu.hpp"
#include "tessera/iterative/krylov/problem.hpp"

namespace tessera::detail::kernel {

template <class T>
struct CopyScaled {
  MatrixRef<const T> from;
  MatrixRef<T> to;
  real_t<T> factor;

  KOKKOS_FUNCTION void operator()(Index i) const {
    to(i, 0) = factor == 0 ? T{} : from(i, 0) * factor;
  }
};

/// Entries of either sign, whose sizes in the `metric` lie from 1 to 2. Each seed gives its own.
template <class T>
struct FillRandom {
  T* to;
  int seed;
  const T* metric = nullptr;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const std::uint64_t bits = mixed_bits(i + 1 + (Index{seed} << 48));
    const auto size = 1 + static_cast<real_t<T>>(bits >> 40) * static_cast<real_t<T>>(0x1p-24);
    to[i] = ((bits >> 39 & 1) != 0 ? size : -size) / (metric ? real_part(metric[i]) : 1);
  }
};

struct AnyKrylovArrays : BackendState {
  bool in_use = false;
};

template <class Exec, class T>
struct KrylovArrays : AnyKrylovArrays {
  ArrayOn<T, Exec> entries;
};

/// The vectors and scalars of one solve, and the passes over them.
template <class Exec, class T>
class KrylovSpace {
 public:
  using Real = real_t<T>;

  KrylovSpace(const char* routine, const Exec& exec, BackendSlot& slot, Index n, Index vectors,
              Index scalars, Index most_sums)
      : exec_(exec),
        n_(n),
        pitch_(pitch_of(n)),
        most_parts_(Updates::parts(exec, n)),
        seen_(own_scalars + scalars),
        readback_(routine, exec, std::ssize(seen_)) {
    require(!slot || !static_cast<AnyKrylovArrays&>(*slot).in_use, routine,
            "the workspace is in use by another solve");
    using Arrays = KrylovArrays<Exec, T>;
    if (!dynamic_cast<Arrays*>(slot.get())) slot = std::make_unique<Arrays>();
    auto& entries = static_cast<Arrays&>(*slot).entries;
    const Index needed = vectors * pitch_ + std::ssize(seen_) + most_sums * most_parts_;
    if (static_cast<Index>(entries.extent(0)) < needed) {
      entries = {};
      entries = uninitialized_array<T, Exec>(exec, "tessera::krylov::workspace", needed);
    }
    vectors_ = entries.data();
    scalars_ = vectors_ + vectors * pitch_;
    store(scalars_, seen_);  // Zeros, for the arrivals and for fetch().
    arrays_ = static_cast<AnyKrylovArrays*>(slot.get());
    arrays_->in_use = true;
  }
  ~KrylovSpace() { arrays_->in_use = false; }
  KrylovSpace(const KrylovSpace&) = delete;
  KrylovSpace& operator=(const KrylovSpace&) = delete;

  const Exec& exec() const { return exec_; }
  T* vector(Index k) const { return after(vectors_, k); }
  T* after(T* vector, Index count) const { return vector + count * pitch_; }
  VectorList<T> vectors(const T* first, int count) const { return {first, count, pitch_}; }
  MatrixRef<T> column(T* vector) const { return {vector, n_, 1, 1, 0}; }
  /// The method's, on the device.
  T* scalars() const { return scalars_ + own_scalars; }
  SizeRange* size_range() const { return &own()->size_range; }

  template <class Recurrence = NoRecurrence>
  void run(const FusedUpdate<T>& update, const Recurrence& recurrence = {}) const {
    Updates::run(exec_, n_, update, {scalars_ + seen_.size(), most_parts_, &own()->arrivals},
                 recurrence);
  }
  template <class Body>
  void for_each_entry(const Body& body) const {
    for_each_index(exec_, "tessera::krylov::entries", n_, body);
  }
  /// A factor of zero does not read `from`.
  void copy(const MatrixRef<const T>& from, const MatrixRef<T>& to, Real factor) const {
    for_each_entry(CopyScaled<T>{from, to, factor});
  }
  void scale(T* vector, Real factor) const {
    copy(column(vector).as_const(), column(vector), factor);
  }

  /// Sets y = b - y, and returns its norm in the metric.
  Real subtract_from(const T* b, T* y, const T* metric) {
    store(own()->weights, {-1, 1});
    return norm_after(
        {.y = y, .weights = own()->weights, .terms = VectorList<T>::of(b), .metric = metric});
  }

  /// The 2-norm, unless an entry is not finite. If the squares leave the range, it scales the
  /// vector and sums them again.
  std::optional<long double> destroy_for_norm(T* vector) {
    using Limits = std::numeric_limits<Real>;
    Real norm = norm_after({.y = vector});
    if (is_finite(norm) && norm * norm > Limits::min() / Limits::epsilon()) return norm;
    const Real factor = std::ldexp(Real{1}, (is_finite(norm) ? 3 : -3) * Limits::max_exponent / 4);
    scale(vector, factor);
    norm = norm_after({.y = vector});
    if (!is_finite(norm)) return {};
    return static_cast<long double>(norm) / factor;
  }

  void store(T* scalar, const std::vector<T>& values) const {
    store_elements(exec_, values.data(), std::ssize(values), scalar);
  }
  /// Waits for the device, and brings every scalar for `seen`.
  void fetch() {
    fetch_during([] {});
  }
  /// The same, but it may first call queue(), whose kernels the device then runs while the host
  /// decides. Returns whether it did. They may be wasted, which only short vectors are worth.
  template <class Queue>
  bool fetch_during(const Queue& queue) {
    constexpr Index short_vector = 1 << 20;
    const bool is_ahead = readback_.is_asynchronous && n_ <= short_vector;
    readback_.start(scalars_);
    if (is_ahead) queue();
    readback_.finish(seen_.data());
    return is_ahead;
  }
  T seen(const T* scalar) const { return seen_[scalar - scalars_]; }
  Real seen_norm(const T* square) const { return Kokkos::sqrt(real_part(seen(square))); }

 private:
  using Updates = std::conditional_t<is_gpu<Exec>, GpuUpdates<T>, CpuUpdates>;

  struct OwnScalars {
    T square;
    T weights[2];
    SizeRange size_range;
    int arrivals;
  };
  static constexpr Index own_scalars = sizeof(OwnScalars) / sizeof(T);

  OwnScalars* own() const { return reinterpret_cast<OwnScalars*>(scalars_); }

  Real norm_after(FusedUpdate<T> update) {
    update.sums = &own()->square;
    run(update);
    fetch();
    return seen_norm(update.sums);
  }

  /// An odd number of 256 bytes keeps vectors aligned, and out of each other's sets of a cache.
  static Index pitch_of(Index n) {
    constexpr Index unit = 256 / sizeof(T);
    return odd_multiple(n, unit);
  }

  Exec exec_;
  Index n_;
  Index pitch_;
  Index most_parts_;
  std::vector<T> seen_;
  Readback<Exec, T> readback_;
  T* vectors_ = nullptr;
  T* scalars_ = nullptr;
  AnyKrylovArrays* arrays_ = nullptr;
};

}  // namespace tessera::detail::kernel
