#pragma once

#include "support/dense.hpp"
#include "support/trials.hpp"

/// Systems as users' models make them: in mixed units, with penalty rows, or with a null space.
namespace kernel_tests {

/// Where a matrix has its entries: in a band, which may wrap round.
struct BandPattern {
  Index n;
  Index width = 1;
  bool periodic = false;

  bool holds(Index i, Index j) const {
    const Index apart = std::abs(i - j);
    return apart <= width || (periodic && n - apart <= width);
  }

  friend std::ostream& operator<<(std::ostream& out, const BandPattern& pattern) {
    return out << "order " << pattern.n << ", width " << pattern.width
               << (pattern.periodic ? ", periodic" : "");
  }
};

inline Dense rows_of(Index n, const std::vector<long double>& entries) {
  const Index cols = std::ssize(entries) / n;
  return Dense::of(n, cols, [&](Index i, Index j) { return Exact{entries[i * cols + j]}; });
}

/// tridiag(-1, 2, -1), with other corners.
inline Dense laplacian(Index n, long double at_ends) {
  return Dense::of(n, n, [&](Index i, Index j) {
    return Exact{i != j ? -1.0L * (std::abs(i - j) == 1) : i == 0 || i + 1 == n ? at_ends : 2};
  });
}

struct UnkindSystem {
  Kind kind;
  Dense a;
  Dense x;  ///< The solution, but for the rounding of b.
  /// The size of each unknown, against which its error counts.
  std::vector<long double> units = std::vector<long double>(a.cols, 1);

  Dense b() const {
    Dense product = a * x;
    for (Exact& entry : product.entries) entry = kind.rounded(entry);
    return product;
  }

  /// Conductances between the neighbours in a pattern, which fall by `contrast` along it. Each row
  /// sums to `shift` times its diagonal, so a shift of 0 is singular but for rounding.
  static UnkindSystem diffusion(Draw& draw, const Kind& kind, BandPattern pattern,
                                long double shift, long double contrast = 1) {
    const Index n = pattern.n;
    Dense a{n, n};
    a.for_each([&](Index i, Index j) {
      if (i >= j || !pattern.holds(i, j)) return;
      const long double conductance =
          std::fabs(draw.value(kind).re) / std::pow(contrast, static_cast<long double>(i) / n);
      a(i, j) = a(j, i) = kind.rounded({-conductance});
      for (const Index k : {i, j}) a(k, k) = a(k, k) - a(i, j);
    });
    for (Index i = 0; i < n; ++i)
      a(i, i) = kind.rounded({a(i, i).re * (1 + shift) + shift * (n == 1)});
    return with_solution(draw, kind, a);
  }

  /// Random entries, and a diagonal that is `dominance` times the rest of its row, or else random.
  static UnkindSystem general(Draw& draw, const Kind& kind, BandPattern pattern,
                              long double dominance = 0) {
    Dense a = Dense::of(pattern.n, pattern.n, [&](Index i, Index j) {
      return pattern.holds(i, j) ? draw.value(kind) : Exact{};
    });
    for (Index i = 0; dominance > 0 && i < a.rows; ++i) {
      long double sum = 0;
      for (Index j = 0; j < a.cols; ++j) sum += a(i, j).modulus();
      a(i, i) = kind.rounded(Exact{dominance * sum / a(i, i).modulus()} * a(i, i));
    }
    return with_solution(draw, kind, a);
  }

  static UnkindSystem with_solution(Draw& draw, const Kind& kind, const Dense& a) {
    return {kind, a, Dense::of(a.cols, 1, [&](Index, Index) { return draw.value(kind); })};
  }

  enum class Scaled { rows, columns, both, symmetrically };

  /// By powers of two up to 2^±bits.
  void scale(Draw& draw, Scaled what, int bits) {
    const auto power = [&] {
      return std::ldexp(1.0L, static_cast<int>(draw.below(2 * bits + 1)) - bits);
    };
    for (Index k = 0; k < a.rows; ++k) {
      const long double row = what == Scaled::columns ? 1 : power();
      for (Index j = 0; j < a.cols; ++j) a(k, j) = Exact{row} * a(k, j);
      if (k >= a.cols || what == Scaled::rows) continue;
      const long double column = what == Scaled::symmetrically ? row : power();
      for (Index i = 0; i < a.rows; ++i) a(i, k) = Exact{column} * a(i, k);
      x(k, 0) = Exact{1 / column} * x(k, 0);
      units[k] /= column;
    }
  }

  /// Fixes a few unknowns, some of them at zero, by a huge diagonal entry.
  void plant_penalties(Draw& draw, long double penalty) {
    for (Index count = 1 + draw.below(3); count > 0; --count) {
      const Index i = draw.below(a.rows);
      a(i, i) = kind.rounded({penalty});
      if (draw.one_in(3) && a.rows > 3) x(i, 0) = {};
    }
  }

  /// The largest error of an unknown, in its own unit. NaN if there is one.
  long double error_of(const Dense& found) const {
    long double largest = 0;
    for (Index j = 0; j < a.cols; ++j) {
      const long double error = (found(j, 0) - x(j, 0)).modulus() / units[j];
      if (!(error <= largest) && !std::isnan(largest)) largest = error;
    }
    return largest;
  }
};

}  // namespace kernel_tests
