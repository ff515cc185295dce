#pragma once

#include "tessera/core/arguments.hpp"
#include "tessera/core/options.hpp"

/// What the dense solvers have in common. Each is an *algorithm*, written once for any workers and
/// for scalars or Packs: `run<Blocking>(workers, a, b, steps)` works on one member and returns its
/// Info. It names its `method`, and says whether it takes only the `lower_triangle` of a.
namespace tessera::detail {

/// A batch, whose members may instead start at `listed` offsets.
template <class T>
struct Members : BatchRef<T> {
  const Index* listed = nullptr;
  Overlap overlap = Overlap::none;  ///< With the batches of the other sizes.

  /// An operand that a problem lacks. It has no batch extent.
  static Members absent() { return {{{}, -1, 0}}; }

  KOKKOS_FORCEINLINE_FUNCTION Index offset(Index p) const {
    return listed ? listed[p] : p * this->batch_stride;
  }
  KOKKOS_FORCEINLINE_FUNCTION MatrixRef<T> operator[](Index p) const {
    return {this->data + offset(p), this->rows, this->cols, this->row_stride, this->col_stride};
  }
  bool interleaved() const { return !listed && BatchRef<T>::interleaved(); }
  Members with(const MatrixRef<T>& first) const {
    return {BatchRef<T>::with(first), listed, overlap};
  }
  Members each_transposed() const { return with(this->transposed()); }
  Members<const T> all_const() const { return {BatchRef<T>::all_const(), listed, overlap}; }
};

/// The operands of a dense solver. Const ones are only read.
template <class Entry, class Step>
struct Systems {
  using Options = tessera::Options;
  using scalar_type = std::remove_const_t<Entry>;

  Members<Entry> a;
  Members<scalar_type> b = Members<scalar_type>::absent();
  Members<Step> steps =
      Members<Step>::absent();  ///< What each step of a factorization leaves: a pivot, or a tau.
  Members<int> info = Members<int>::absent();

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return a.count; }
  /// As the algorithm takes them.
  Systems systems() const { return *this; }
  /// With a lower triangle that stands on the left of b.
  Systems turned(Uplo uplo, Side side = Side::left) const {
    return {uplo == Uplo::lower ? a : a.each_transposed(),
            side == Side::left ? b : b.each_transposed(), steps, info};
  }
  bool shares_matrix() const {
    return std::is_const_v<Entry> && a.batch_stride == 0 && steps.batch_stride == 0;
  }

  /// Throws unless the batch extents agree and each output has storage of its own.
  void require_operands(const char* routine, const char* steps_name = "") const {
    require_info_to_hold(routine, lesser(a.rows, a.cols));
    require_apart(routine, {{"A", a}, {steps_name, steps}, {"B", b}, {"info", info}});
  }
  void require_square(const char* routine) const {
    require(a.rows == a.cols, routine, "the matrices are ", a.shape(), "; they must be square");
  }
  void require_sides(const char* routine, Side side = Side::left) const {
    const Index length = side == Side::left ? b.rows : b.cols;
    require(a.rows == length, routine, "the matrices are ", a.shape(), " but B has ", length,
            side == Side::left ? " rows" : " columns", "; it needs ", a.rows);
  }
  void require_system(const char* routine, Side side = Side::left) const {
    require_square(routine);
    require_sides(routine, side);
  }
};

/// The pivots of an inverse lie on a CPU's stack, or in a GPU's scratch.
inline constexpr Index largest_inverse = 8192;

namespace kernel {

/// Up to this many right-hand sides are better taken one by one.
inline constexpr int few_sides = 4;

/// Algorithms of one method are tuned alike.
enum class Method { substitution, elimination, cholesky, reflection };

template <class Algorithm>
inline constexpr bool has_own_pivots = requires { Algorithm::own_pivots; };

/// A step as a kernel's copy holds it. A pivot that is not a row stays so.
template <class Step>
KOKKOS_FORCEINLINE_FUNCTION auto narrowed_step(Step step) {
  if constexpr (Scalar<Step>) {
    return step;
  } else {
    return fits<int>(static_cast<Index>(step)) ? static_cast<int>(step) : -1;
  }
}

/// How an algorithm cuts its loops.
struct Blocking {
  int width;  ///< Columns of a panel.
  /// Of a panel, that each thread of a group keeps in registers. With 0 it stays in memory.
  int own_rows = 0;
  /// A thread updates a tile of this many lines, by this many steps along them. With no lines, the
  /// matrix is one panel.
  int lines = 1;
  int depth = 1;
};

}  // namespace kernel
}  // namespace tessera::detail
