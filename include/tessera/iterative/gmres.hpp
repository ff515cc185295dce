#pragma once

#include "tessera/iterative/iteration.hpp"

namespace tessera::detail::kernel {

/// The least |beta e1 - H y| for a Hessenberg H that grows by columns, through Givens rotations.
template <class T>
class LeastSquares {
 public:
  using Real = real_t<T>;

  explicit LeastSquares(Real beta) : side_{T(beta)}, residuals_{beta} {}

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
    residuals_.push_back(Kokkos::abs(side_.back()));
    return true;
  }

  Real residual() const { return residuals_.back(); }
  int columns() const { return static_cast<int>(triangle_.size()); }

  /// With the first `count` columns alone.
  std::vector<T> solution(int count) const {
    std::vector<T> y(side_.begin(), side_.begin() + count);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= real_part(triangle_[j][j]);
      for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
    }
    return y;
  }

  /// How many columns promise the least true residual, if each unit of |y| adds `rounding` to it.
  /// Near a singular H, the last ones lower the residual only by making y huge.
  int trusted_columns(Real rounding) const {
    const auto bound = [&](int count) {
      Real length = 0;
      for (const T& entry : solution(count)) length = Kokkos::hypot(length, Kokkos::abs(entry));
      return residuals_[count] + rounding * length;
    };
    int trusted = columns();
    Real least = bound(trusted);
    for (int count = trusted - 1; count >= 0 && !(2 * residuals_[count] >= least); --count) {
      const Real own = bound(count);
      if (2 * own >= least) continue;
      trusted = count;
      least = own;
    }
    return trusted;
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
  std::vector<Real> residuals_;  ///< For each number of columns.
};

/// One cycle of Saad's flexible GMRES, with classical Gram-Schmidt: two passes over the basis, and
/// a third once it is seen to lose its orthogonality. A basis vector is scaled by its length before
/// projection, which is known a pass sooner than its own.
template <class T>
struct Gmres {
  int restart;
  bool flexible;  ///< It keeps M^-1 of each basis vector. Otherwise M is I, or a fixed diagonal.
  Index most_sums = Index{restart} + 2;
  Index vectors = restart + Index{flexible ? restart : 1};
  Index scalars = 4 * most_sums;
  bool projects_twice = false;
  real_t<T> operator_norm = 0;  ///< The most that A M^-1 has stretched a basis vector.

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
  Fault run_cycle(Iteration<Exec, T>& iteration) {
    using Real = real_t<T>;
    auto& space = iteration.space;
    const T* const metric = iteration.metric();
    T* const sums = space.scalars();
    T* const second_sums = sums + most_sums;
    T* const squares = second_sums + most_sums;
    T* const weights = squares + most_sums;
    T* const directions = iteration.vector(restart + 1);

    space.store(weights, {T(1 / iteration.r_norm)});
    space.run({.y = iteration.r, .weights = weights, .sums = squares, .metric = metric});
    LeastSquares<T> projected(iteration.r_norm);
    Fault fault;
    for (int count = 1; count <= restart; ++count) {
      const VectorList<T> basis = space.vectors(iteration.r, count);
      T* const w = iteration.vector(count);
      T* const room = space.after(directions, flexible ? count - 1 : 0);
      iteration.multiply(iteration.precondition(iteration.vector(count - 1), room), w);
      space.run({.y = w, .sums = sums, .others = basis, .metric = metric},
                Rule{sums, squares, weights, count, true});
      if (projects_twice) {
        space.run({w, weights, basis, second_sums, basis, metric},
                  Rule{second_sums, squares, weights, count, false});
      }
      space.run({w, weights, basis, squares + count, {}, metric});

      space.fetch();
      const Real length = space.seen_norm(sums);
      const Real kept = space.seen_norm(squares + count);  // Of that length.
      if (!all_finite(length, kept)) {
        fault = StopReason::not_a_number;
        break;
      }
      operator_norm = greater(operator_norm, length);
      std::vector<T> column(count);
      Real excess = kept * kept - 1;  // Pythagoras says zero, if the basis is orthogonal.
      for (int i = 0; i < count; ++i) {
        column[i] = space.seen(sums + 1 + i);
        if (projects_twice) column[i] += length * space.seen(second_sums + 1 + i);
        column[i] /= space.seen_norm(squares + i);
        excess += Kokkos::pow(Kokkos::abs(column[i]) / length, Real{2});
      }
      const Real noise = 4 * iteration.epsilon;
      if (!projected.add(std::move(column), length * kept, length * noise)) {
        fault = StopReason::breakdown;
        break;
      }
      if (!iteration.count_step(projected.residual()) || kept <= noise) break;
      projects_twice |= Kokkos::abs(excess) > tolerated_loss * kept * kept;
    }

    const auto add_to_x = [&](std::vector<T> y) {
      const auto terms = space.vectors(flexible ? directions : iteration.r, std::ssize(y));
      y.insert(y.begin(), flexible ? 1 : 0);
      space.store(weights, y);
      space.run({flexible ? iteration.x : directions, weights, terms});
      if (flexible) return;
      space.store(weights, {1, 1});
      space.run({iteration.x, weights,
                 VectorList<T>::of(iteration.precondition(directions, directions))});
    };
    std::vector<T> y = projected.solution(projected.columns());
    const int trusted = projected.trusted_columns(iteration.epsilon * operator_norm);
    if (trusted > 0 && trusted < projected.columns()) {
      const std::vector<T> first = projected.solution(trusted);
      add_to_x(first);
      iteration.checkpoint(iteration.vector(restart));
      for (int i = 0; i < trusted; ++i) y[i] -= first[i];
    }
    add_to_x(y);
    return fault;
  }

  /// A basis this near to orthogonal still finds the least residual to about as many parts.
  static constexpr real_t<T> tolerated_loss = 1e-3;
};

}  // namespace tessera::detail::kernel
