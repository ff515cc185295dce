#pragma once

#include "tessera/core/arguments.hpp"
#include "tessera/core/members.hpp"
#include "tessera/core/options.hpp"

/// What the dense solvers have in common. Each is an *algorithm*, written once for any workers and
/// for scalars or Packs: `run<Blocking>(workers, a, b, pivots_or_tau)` works on one member and
/// returns its Info. It names its `method`, and says whether it takes only the `lower_triangle` of
/// a.
namespace tessera::detail {

/// Up to this order and this many right-hand sides, every device has room for a copy of a member.
inline constexpr Index largest_out_of_place = 32;

/// The operands of a dense solver. A solve only reads its factors, so their entries are const.
template <class Entry, class PivotOrTau>
struct Systems {
  using Options = tessera::Options;
  using scalar_type = std::remove_const_t<Entry>;
  static constexpr bool factors = !std::is_const_v<Entry>;
  static constexpr bool has_taus = Scalar<std::remove_const_t<PivotOrTau>>;

  Members<Entry> a;
  Members<scalar_type> b = Members<scalar_type>::absent();
  Members<PivotOrTau> pivots_or_tau = Members<PivotOrTau>::absent();
  Members<int> info = Members<int>::absent();
  /// With either, a solver that factors works *out of place*: it only reads a and b, and keeps its
  /// pivots to itself. An absent result is dropped, and a triangular one is filled up with zeros.
  Members<scalar_type> a_result = Members<scalar_type>::absent();
  Members<scalar_type> b_result = Members<scalar_type>::absent();

  bool is_out_of_place() const { return a_result.present || b_result.present; }
  Members<scalar_type> a_written() const {
    if constexpr (factors) return is_out_of_place() ? a_result : a;
    return a_result;
  }
  Members<scalar_type> b_written() const { return is_out_of_place() ? b_result : b; }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return a.count; }
  /// As the algorithm takes them.
  Systems systems() const { return *this; }
  /// With a lower triangle that stands on the left of b.
  Systems as_lower_left(Uplo uplo, Side side = Side::left) const {
    const auto turned = [](const auto& batch, bool is_kept) {
      return is_kept ? batch : batch.each_transposed();
    };
    const bool lower = uplo == Uplo::lower;
    const bool left = side == Side::left;
    return {turned(a, lower),        turned(b, left),       pivots_or_tau, info,
            turned(a_result, lower), turned(b_result, left)};
  }
  bool shares_matrix() const { return !factors && a.is_shared() && pivots_or_tau.is_shared(); }

  /// Throws unless the batch extents agree and each output has storage of its own.
  void require_operands(const char* routine, const char* third_name = "") const {
    require_info_to_hold(routine, min(a.rows, a.cols));
    if (is_out_of_place()) return require_results(routine);
    require_apart(routine, {{"A", a}, {third_name, pivots_or_tau}, {"B", b}, {"info", info}});
  }
  void require_square(const char* routine) const {
    require(a.rows == a.cols, routine, "the matrices are ", a.shape(), "; they must be square");
  }
  void require_rhs(const char* routine, Side side = Side::left) const {
    const Index length = side == Side::left ? b.rows : b.cols;
    require(a.rows == length, routine, "the matrices are ", a.shape(), " but B has ", length,
            side == Side::left ? " rows" : " columns", "; it needs ", a.rows);
  }
  void require_system(const char* routine, Side side = Side::left) const {
    require_square(routine);
    require_rhs(routine, side);
  }

 private:
  void require_results(const char* routine) const {
    const auto suits = [](const auto& given, const auto& result) {
      return max(given.rows, given.cols) <= largest_out_of_place &&
             fits<int>(given.row_stride | given.col_stride | given.batch_stride) &&
             fits<int>(result.row_stride | result.col_stride | result.batch_stride) &&
             (!result.present || (result.rows == given.rows && result.cols == given.cols));
    };
    require(suits(a, a_result) && suits(b, b_result), routine, "A is ", a.shape(), " and B is ",
            b.shape(),
            "; they are too large to work out of place, or their results have other shapes");
    require_apart(routine, {{"A", a.all_const()},
                            {"B", b.all_const()},
                            {"A's result", a_result},
                            {"B's result", b_result},
                            {"info", info}});
  }
};

/// The pivots of an inverse lie on a CPU's stack, or in a GPU's scratch.
inline constexpr Index largest_inverse = 8192;

namespace kernel {

/// Up to this many right-hand sides are better taken one by one.
inline constexpr int few_rhs = 4;

/// Algorithms of one method are tuned alike.
enum class Method { substitution, elimination, cholesky, reflection };

template <class Algorithm>
inline constexpr bool has_own_pivots = requires { Algorithm::own_pivots; };

/// Whether a kernel's copy of a member has room for pivots or taus.
template <class Algorithm, class Entry, class PivotOrTau>
bool holds_pivots_or_tau(const Systems<Entry, PivotOrTau>& systems) {
  return has_own_pivots<Algorithm> || systems.pivots_or_tau.cols > 0 ||
         (Algorithm::method == Method::elimination && systems.is_out_of_place());
}

template <class Workers, class Element, class I>
KOKKOS_FORCEINLINE_FUNCTION void zero_above_diagonal(const Workers& workers,
                                                     const MatrixRef<Element, I>& a) {
  workers.for_each(a.cols, [&](I j) {
    for (I i = 0; i < j; ++i) a(i, j) = Element{};
  });
}

/// The block sizes of an algorithm's loops.
struct Blocking {
  int width;  ///< Columns of a panel.
  /// Of a panel, that each thread of a group keeps in registers. With 0 it stays in memory.
  int own_rows = 0;
  /// A thread updates a register tile of `tile_width` columns by `depth` rows, or its transpose.
  /// With a width of 0, the matrix is one panel.
  int tile_width = 1;
  int depth = 1;
  /// It runs in place, as in a user's kernel: a team spares its registers, and one thread works in
  /// strips.
  bool in_kernel = false;
  RhsCount rhs = RhsCount::any;

  KOKKOS_FUNCTION constexpr Blocking with(RhsCount allowed) const {
    return {width, own_rows, tile_width, depth, in_kernel, allowed};
  }
};

}  // namespace kernel
}  // namespace tessera::detail
