#include "device/operations.hpp"

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "device/access.hpp"
#include "device/runtime.hpp"

namespace tessera::bench::device {
namespace {

KOKKOS_INLINE_FUNCTION double one_norm(Value value) {
  return Kokkos::abs(value.real()) + Kokkos::abs(value.imag());
}

template <class Real>
struct FillRandom {
  Real* values;
  std::uint64_t seed;

  // SplitMix64's mixing of the position: no state, so any thread can make any entry.
  KOKKOS_FUNCTION void operator()(Index i) const {
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + (seed << 48)) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    values[i] = static_cast<Real>(0x1p-63 * static_cast<double>(static_cast<std::int64_t>(bits)));
  }
};

struct FillZero {
  std::uint32_t* words;

  KOKKOS_FUNCTION void operator()(Index i) const { words[i] = 0; }
};

struct ShiftRealParts {
  Access array;
  double shift;

  KOKKOS_FUNCTION void operator()(Index t) const {
    const auto [p, i] = array.matrix_and_row(t);
    const Index row = array.row_start(p, i);
    for (Index j = 0; j < array->cols; ++j) array.store(row, j, array.load(row, j).real() + shift);
  }
};

struct LuResidual {
  LuFactors lu;
  Access given;
  Access factors;
  Access x;
  Access b;
  Access undone;  ///< P L U x in column 0, and the sizes of its terms in column 1.

  KOKKOS_FUNCTION void operator()(Index p, double& largest) const {
    const Index n = given->rows;
    const auto norm = [](Value value) {
      return Kokkos::abs(value.real()) + Kokkos::abs(value.imag());
    };
    const auto at = [p](const Access& array, Index i, Index j) {
      return array.load(array.row_start(p, i), j);
    };
    const auto set = [&](Index i, Value value, Value size) {
      undone.store(undone.row_start(p, i), 0, value);
      undone.store(undone.row_start(p, i), 1, size);
    };
    const auto unswap = [&](Index j) {
      const Index row = reinterpret_cast<const int*>(
                            lu.pivots.data)[p * lu.pivots.batch_stride + j * lu.pivots.row_stride] -
                        lu.first_row;
      if (row < 0 || row >= n) return set(j, 1, 0);
      const Value value = at(undone, j, 0);
      const Value size = at(undone, j, 1);
      set(j, at(undone, row, 0), at(undone, row, 1));
      set(row, value, size);
    };
    for (Index k = 0; k < x->cols; ++k) {
      for (Index i = 0; i < n; ++i) {
        Value sum = 0;
        double size = 0;
        for (Index j = i; j < n && j <= i + 2 * lu.kd; ++j) {
          sum += at(factors, i, j) * at(x, j, k);
          size += norm(at(factors, i, j)) * norm(at(x, j, k));
        }
        set(i, sum, size);
      }
      for (Index j = n - 1; j >= 0; --j) {
        for (Index i = j + 1; i < n && i <= j + lu.kd; ++i)
          set(i, at(undone, i, 0) + at(factors, i, j) * at(undone, j, 0),
              at(undone, i, 1) + norm(at(factors, i, j)) * at(undone, j, 1));
        if (lu.banded) unswap(j);
      }
      for (Index j = n - 1; j >= 0 && !lu.banded; --j) unswap(j);
      for (Index i = 0; i < n; ++i) {
        Value residual = b->cols > 0 ? at(b, i, k) : at(undone, i, 0);
        for (Index j = Kokkos::max(i - lu.kd, Index{0}); j < n && j <= i + lu.kd; ++j)
          residual -= at(given, i, j) * at(x, j, k);
        const double ratio = norm(residual) == 0 ? 0 : norm(residual) / at(undone, i, 1).real();
        if (!(ratio <= largest)) largest = Kokkos::isnan(ratio) ? 1 : ratio;
      }
    }
  }
};

struct CopyMatrices {
  Access from;
  Access to;
  const Index* sources;  ///< The matrix of `from` for each of `to`, or null for the same one.

  KOKKOS_FUNCTION void operator()(Index t) const {
    const auto [p, i] = to.matrix_and_row(t);
    const Index source = from.row_start(sources != nullptr ? sources[p] : p, i);
    const Index target = to.row_start(p, i);
    for (Index j = 0; j < to->cols; ++j) to.store(target, j, from.load(source, j));
  }
};

struct AddProduct {
  double alpha;
  Access a;
  Access x;
  Access y;
  Diagonals diagonals;

  KOKKOS_FUNCTION void operator()(Index t) const {
    const auto [p, i] = a.matrix_and_row(t);
    const Index row = a.row_start(p, i);
    const Index vector = x.row_start(p, 0);
    const Index end = Kokkos::min(a->cols, i - diagonals.first + 1);
    Value sum = 0;
    for (Index j = Kokkos::max(Index{0}, i - diagonals.last); j < end; ++j) {
      sum += a.load(row, j) * x.load(vector + j * x->row_stride);
    }
    const Index target = y.row_start(p, i);
    y.store(target, 0, y.load(target) + alpha * sum);
  }
};

struct AddSparseProduct {
  double alpha;
  bool transposes;
  const int* row_offsets;
  const int* columns;
  Access values;
  Access x;
  double* y;
  Index y_components;
  double* row_sums;

  KOKKOS_FUNCTION void add(Index i, Value term, double size) const {
    Kokkos::atomic_add(&y[i * y_components], alpha * term.real());
    if (y_components == 2) Kokkos::atomic_add(&y[2 * i + 1], alpha * term.imag());
    Kokkos::atomic_add(&row_sums[i], size);
  }

  // One row of op(block) for each block of a block row.
  KOKKOS_FUNCTION void operator()(Index t) const {
    const Index size = values->rows;
    const Index block_row = t / size;
    const Index i = t % size;
    for (Index k = row_offsets[block_row]; k < row_offsets[block_row + 1]; ++k) {
      const Index source = transposes ? block_row : columns[k];
      const Index target = transposes ? columns[k] : block_row;
      const Index row = values.row_start(k, i);
      Value sum = 0;
      double sum_of_sizes = 0;
      for (Index j = 0; j < size; ++j) {
        const Value entry = values.load(row, j);
        sum += entry * x.load(source * size + j);
        sum_of_sizes += one_norm(entry);
      }
      add(target * size + i, sum, sum_of_sizes);
    }
  }
};

struct ExpandBlocks {
  SparseMatrix from;
  SparseMatrix to;
  Access blocks;
  Access entries;

  KOKKOS_FUNCTION void operator()(Index t) const {
    const Index size = blocks->rows;
    const Index first = from.row_offsets[t / size];
    const Index end = from.row_offsets[t / size + 1];
    Index next = (first * size + t % size * (end - first)) * size;
    if (t == 0) to.row_offsets[0] = 0;
    for (Index k = first; k < end; ++k) {
      const Index row = blocks.row_start(k, t % size);
      for (Index j = 0; j < size; ++j, ++next) {
        to.columns[next] = static_cast<int>(from.columns[k] * size + j);
        entries.store(next, 0, blocks.load(row, j));
      }
    }
    to.row_offsets[t + 1] = static_cast<int>(next);
  }
};

struct AddVectors {
  double alpha;
  Access x;
  Access y;

  KOKKOS_FUNCTION void operator()(Index t) const {
    const auto [p, i] = x.matrix_and_row(t);
    y.store(y.row_start(p, i), 0, y.load(y.row_start(p, i)) + alpha * x.load(x.row_start(p, i)));
  }
};

struct ApplyReflectors {
  Access factors;
  Access taus;
  Access y;

  KOKKOS_FUNCTION void operator()(Index p) const {
    for (Index k = factors->cols - 1; k >= 0; --k) {
      const auto v = [&](Index i) {
        return i == k ? Value(1) : factors.load(factors.row_start(p, i), k);
      };
      Value weight = 0;
      for (Index i = k; i < y->rows; ++i) weight += Kokkos::conj(v(i)) * y.load(y.row_start(p, i));
      weight *= taus.load(taus.row_start(p, k));
      for (Index i = k; i < y->rows; ++i)
        y.store(y.row_start(p, i), 0, y.load(y.row_start(p, i)) - v(i) * weight);
    }
  }
};

struct LargestRatio {
  Access v;
  double base;
  double slope;
  const double* row_sums;

  KOKKOS_FUNCTION void operator()(Index t, double& largest) const {
    const double size = one_norm(v.load(t));
    const double ratio = size == 0 ? 0 : size / (base + (row_sums ? slope * row_sums[t] : 0));
    largest = Kokkos::isnan(ratio) ? Kokkos::Experimental::infinity_v<double>
                                   : Kokkos::max(largest, ratio);
  }
};

Range rows_of(const Array& array) { return {0, array.batch * array.rows}; }

template <class Real>
void fill_random_as(const Array& array, int seed) {
  Kokkos::parallel_for(
      "bench::fill_random", Range(0, array.stored_scalars() * components(array.type)),
      FillRandom<Real>{reinterpret_cast<Real*>(array.data), static_cast<std::uint64_t>(seed)});
}

}  // namespace

void fill_random(const Array& array, int seed) {
  is_single(array.type) ? fill_random_as<float>(array, seed) : fill_random_as<double>(array, seed);
}

void fill_zero(const Array& array) {
  Kokkos::parallel_for("bench::fill_zero",
                       Range(0, array.stored_scalars() * size_of(array.type) / 4),
                       FillZero{reinterpret_cast<std::uint32_t*>(array.data)});
}

void shift_real_parts(const Array& array, double shift) {
  Array stored = array;
  if (array.is_shared()) stored.batch = 1;
  Kokkos::parallel_for("bench::shift_real_parts", rows_of(stored), ShiftRealParts{stored, shift});
}

void copy(const Array& from, const Array& to) {
  Kokkos::parallel_for("bench::copy", rows_of(to), CopyMatrices{from, to, nullptr});
}

void copy(const Array& from, std::span<const Index> matrices, const Array& to) {
  const Scope scope;
  Kokkos::parallel_for("bench::copy", rows_of(to), CopyMatrices{from, to, upload(matrices)});
}

std::vector<Complex> gather(const Array& array, std::span<const Index> matrices) {
  const Scope scope;
  const Array staged =
      allocate(ScalarType::complex_double, std::ssize(matrices), array.rows, array.cols);
  copy(array, matrices, staged);
  std::vector<Complex> values(staged.stored_scalars());
  download(values.data(), staged.data, values.size() * sizeof(Complex));
  return values;
}

void add_product(double alpha, const Array& a, const Array& x, const Array& y,
                 Diagonals diagonals) {
  Kokkos::parallel_for("bench::add_product", rows_of(a), AddProduct{alpha, a, x, y, diagonals});
}

void add_sparse_product(double alpha, Mode mode, const SparseMatrix& a, const Array& x,
                        const Array& y, double* row_sums) {
  Kokkos::parallel_for(
      "bench::add_sparse_product", Range(0, a.rows()),
      AddSparseProduct{alpha, mode.transposes, a.row_offsets, a.columns, a.values.under(mode), x,
                       reinterpret_cast<double*>(y.data), components(y.type), row_sums});
}

double largest_lu_residual(const LuFactors& lu, const Array& x, const Array& b) {
  const Scope scope;
  const Array undone = allocate(in_double(lu.given.type), lu.given.batch, x.rows, 2,
                                on_gpu ? Layout::left : Layout::right);
  double largest = 0;
  Kokkos::parallel_reduce("bench::lu_residual", Range(0, lu.given.batch),
                          LuResidual{lu, lu.given, lu.factors, x, b, undone},
                          Kokkos::Max<double>(largest));
  return largest;
}

SparseMatrix expand_blocks(const SparseMatrix& a) {
  const Index entries = a.values.stored_scalars();
  if (!std::in_range<int>(entries)) throw std::length_error("too many entries for 32-bit CRS");
  const SparseMatrix expanded{a.rows(), a.cols(), allocate_array<int>(a.rows() + 1),
                              allocate_array<int>(entries), allocate(a.values.type, entries, 1, 1)};
  Kokkos::parallel_for("bench::expand_blocks", Range(0, a.rows()),
                       ExpandBlocks{a, expanded, a.values, expanded.values});
  return expanded;
}

void add_vectors(double alpha, const Array& x, const Array& y) {
  Kokkos::parallel_for("bench::add_vectors", Range(0, y.batch * y.rows), AddVectors{alpha, x, y});
}

void apply_reflectors(const Array& factors, const Array& taus, const Array& y) {
  Kokkos::parallel_for("bench::apply_reflectors", Range(0, y.batch),
                       ApplyReflectors{factors, taus, y});
}

double largest_ratio(const Array& v, double base, double slope, const double* row_sums) {
  double largest = 0;
  Kokkos::parallel_reduce("bench::largest_ratio", rows_of(v),
                          LargestRatio{v, base, slope, row_sums}, Kokkos::Max<double>(largest));
  return largest;
}

}  // namespace tessera::bench::device
