#pragma once

#include <algorithm>
#include <vector>

#include "tessera/banded/lines/problem.hpp"
#include "tessera/banded/lu/single.hpp"

namespace tessera::detail {

/// A band on the host, entry by entry, and then the arrays of its LineFactors.
template <class T>
class HostBand {
 public:
  HostBand(Index n, Index kl, Index ku, bool periodic)
      : n_(n),
        periodic_(periodic),
        lower_(lesser(periodic ? 2 * greater(kl, ku) : kl, greater(n - 1, 0))),
        upper_(periodic ? lower_ : lesser(ku, greater(n - 1, 0))),
        stored_((2 * lower_ + upper_ + 1) * n) {}

  /// Takes entries(j) as entry (j + below, j), for each j below n. Those outside a matrix that is
  /// not periodic are not read.
  template <class Entries>
  void add_diagonal(Index below, const Entries& entries) {
    for (Index j = 0; j < n_; ++j) {
      const Index i = j + below;
      if (periodic_) {
        matrix()(kernel::folded((i % n_ + n_) % n_, n_), kernel::folded(j, n_)) += entries(j);
      } else if (i >= 0 && i < n_) {
        matrix()(i, j) = entries(j);
      }
    }
  }

  /// Whether each row's diagonal entry outweighs the rest.
  bool dominates() {
    for (Index i = 0; i < n_; ++i) {
      real_t<T> sum = 0;
      for (Index j = greater(i - lower_, 0); j <= lesser(i + upper_, n_ - 1); ++j)
        sum += j == i ? 0 : Kokkos::abs(matrix()(i, j));
      if (!(sum <= Kokkos::abs(matrix()(i, i)))) return false;
    }
    return true;
  }

  void factor(const char* routine) {
    require_info_to_hold(routine, n_);
    const kernel::LuMatrix<T> a = matrix();
    swaps.resize(n_);
    const int info =
        kernel::factor_band_lu(kernel::OneThread{}, a, MatrixRef<int>{swaps.data(), n_, 1, 1, 1});
    require(info == 0, routine, "the matrix is singular or holds a NaN; elimination stops at step ",
            info, " of ", n_);
    width = static_cast<int>(greater(lower_, 1));
    for (Index j = 0; j < n_; ++j) {
      swaps[j] -= static_cast<int>(j);
      width = greater(width, static_cast<int>(upper_ + swaps[j]));
    }
    if (width <= kernel::widest_window)
      width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(width)));
    steps.resize(n_ * (2 * Index{width} + 1));
    for (Index j = 0; j < n_; ++j) {
      T* const step = &steps[j * (2 * width + 1)];
      step[0] = quotient(T{1}, a(j, j));
      require(Kokkos::isfinite(pivot_size(step[0])), routine, "pivot ", j + 1,
              " is too small to invert");
      for (Index d = 1; d <= a.below(j); ++d) step[d] = unless_faded(a(j + d, j));
      for (Index d = 1; d <= lesser(lesser(lower_ + upper_, width), n_ - 1 - j); ++d)
        step[width + d] = unless_faded(quotient(a(j, j + d), a(j, j)));
    }
  }

  /// With copies of the two arrays, which may lie on a device.
  LineFactors<T> factors_in(const T* all_steps, const int* all_swaps) const {
    return {all_steps, all_swaps, n_,
            width,     periodic_, std::ranges::any_of(swaps, std::identity{})};
  }

  std::vector<T> steps;
  std::vector<int> swaps;
  int width = 1;

 private:
  kernel::LuMatrix<T> matrix() {
    const Index rows = 2 * lower_ + upper_ + 1;
    return kernel::band_lu(MatrixRef<T>{stored_.data(), rows, n_, 1, rows}, lower_, upper_);
  }

  /// The fill that joins a periodic matrix's two halves fades, and subnormal numbers are slow.
  T unless_faded(T ratio) const {
    constexpr auto epsilon = Kokkos::Experimental::epsilon_v<real_t<T>>;
    return periodic_ && pivot_size(ratio) < epsilon * epsilon ? T{} : ratio;
  }

  Index n_;
  bool periodic_;
  Index lower_;
  Index upper_;
  std::vector<T> stored_;
};

}  // namespace tessera::detail
