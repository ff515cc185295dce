#pragma once

#include "tessera/iterative/space.hpp"

namespace tessera::detail::kernel {

/// The least |beta e1 - H y| for a Hessenberg H that grows by columns, through Givens rotations.
template <class T>
class LeastSquares {
 public:
  using Real = real_t<T>;

  explicit LeastSquares(Real beta) : side_{T(beta)} {}

  /// Returns false, and leaves the column out, if it adds no more than `noise` to the others.
  bool add(std::vector<T> column, Real below_diagonal, Real noise) {
    for (std::size_t i = 0; i < turns_.size(); ++i) turns_[i].apply(column[i], column[i + 1]);
    const Real length = Kokkos::hypot(Kokkos::abs(column.back()), below_diagonal);
    if (length <= noise) return false;
    turns_.push_back({column.back() / length, below_diagonal / length});
    column.back() = length;
    triangle_.push_back(std::move(column));
    side_.emplace_back();
    turns_.back().apply(side_[side_.size() - 2], side_.back());
    return true;
  }

  Real residual() const { return Kokkos::abs(side_.back()); }

  std::vector<T> solution() const {
    std::vector<T> y(side_.begin(), side_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= real_part(triangle_[j][j]);
      for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    T cosine;
    Real sine;

    void apply(T& upper, T& lower) const {
      const T turned = conj_if(true, cosine) * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = turned;
    }
  };

  std::vector<std::vector<T>> triangle_;
  std::vector<Rotation> turns_;
  std::vector<T> side_;
};

/// One cycle of Saad's flexible GMRES, with classical Gram-Schmidt: two passes over the basis, and
/// a third once it is seen to lose its orthogonality. A basis vector is scaled by its length before
/// projection, which is known a pass sooner than its own.
template <class T>
struct Gmres {
  int restart;
  bool preconditioned;
  Index most_sums = Index{restart} + 2;
  Index vectors = (preconditioned ? 2 : 1) * Index{restart};
  Index scalars = 4 * most_sums;
  bool projects_twice = false;

  struct Rule {
    const T* sums;
    const T* squares;  ///< Of the basis vectors' lengths.
    T* weights;
    int count;
    bool scales;

    KOKKOS_FUNCTION void operator()() const {
      const auto square = real_part(sums[0]);
      const auto scale = scales && square > 0 ? 1 / Kokkos::sqrt(square) : 1;
      weights[0] = scale;
      for (int i = 0; i < count; ++i)
        weights[1 + i] = sums[1 + i] * (-scale / real_part(squares[i]));
    }
  };

  template <class Exec>
  StopReason run(const Cycle<Exec, T>& cycle) {
    using Real = real_t<T>;
    auto& space = cycle.space;
    T* const sums = cycle.scalars;
    T* const second_sums = sums + most_sums;
    T* const squares = second_sums + most_sums;
    T* const weights = squares + most_sums;
    T* const directions = preconditioned ? cycle.vector(restart + 1) : cycle.r;

    space.store(weights, {T(1 / cycle.r_norm)});
    space.run({.y = cycle.r, .weights = weights, .sums = squares});
    LeastSquares<T> projected(cycle.r_norm);
    StopReason reason = StopReason::converged;
    for (int count = 1; count <= restart; ++count) {
      const VectorList<T> basis = space.vectors(cycle.r, count);
      T* const w = cycle.vector(count);
      cycle.problem.a(
          cycle.preconditioned(cycle.vector(count - 1), directions + (count - 1) * basis.step), w);
      space.run({.y = w, .sums = sums, .others = basis}, Rule{sums, squares, weights, count, true});
      if (projects_twice) {
        space.run({w, weights, basis, second_sums, basis},
                  Rule{second_sums, squares, weights, count, false});
      }
      space.run({w, weights, basis, squares + count});

      space.fetch();
      const Real length = space.seen_norm(sums);
      const Real kept = space.seen_norm(squares + count);  // Of that length.
      if (!all_finite(length, kept)) {
        reason = StopReason::not_a_number;
        break;
      }
      std::vector<T> column(count);
      Real excess = kept * kept - 1;  // Pythagoras says zero, if the basis is orthogonal.
      for (int i = 0; i < count; ++i) {
        column[i] = space.seen(sums + 1 + i);
        if (projects_twice) column[i] += length * space.seen(second_sums + 1 + i);
        column[i] /= space.seen_norm(squares + i);
        excess += Kokkos::pow(Kokkos::abs(column[i]) / length, Real{2});
      }
      const Real noise = 4 * cycle.epsilon;
      if (!projected.add(std::move(column), length * kept, length * noise)) {
        reason = StopReason::breakdown;
        break;
      }
      if (!cycle.step_left(projected.residual()) || kept <= noise) break;
      projects_twice |= Kokkos::abs(excess) > tolerated_loss * kept * kept;
    }

    std::vector<T> y = projected.solution();
    y.insert(y.begin(), T{1});
    space.store(weights, y);
    space.run({cycle.x, weights, space.vectors(directions, static_cast<int>(y.size()) - 1)});
    return reason;
  }

  /// A basis this near to orthogonal still finds the least residual to about as many parts.
  static constexpr real_t<T> tolerated_loss = 1e-3;
};

}  // namespace tessera::detail::kernel
