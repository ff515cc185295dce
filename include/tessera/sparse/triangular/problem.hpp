#pragma once

#include <stdexcept>

#include "tessera/core/options.hpp"
#include "tessera/sparse/matrix/bsr_ref.hpp"

// Triangular solves and every preconditioner have one form, M = (D + L) (I + D^-1 U), and differ
// in their Recipe. A row is stored times its inverse pivot, as D^-1, -D^-1 L and -D^-1 U, so that
// each sweep is a sparse product whose rows depend on earlier ones.
namespace tessera {

/// A diagonal block that cannot be inverted, or a block row whose factors are not finite.
struct SingularBlock : std::runtime_error {
  /// With the text of what().
  SingularBlock(const std::string& message, std::int64_t row)
      : std::runtime_error(message), block_row(row) {}

  std::int64_t block_row;  ///< Counts from 0.
};

namespace detail {

/// Which blocks of a row the rows before it change.
enum class Elimination { none, diagonal, every_block };

struct Recipe {
  const char* routine;
  bool lower = true;  ///< Whether it keeps the blocks whose column is taken before their row.
  bool upper = true;
  bool reversed = false;  ///< In natural order, the last row is taken first.
  Ordering ordering = Ordering::natural;
  Elimination elimination = Elimination::none;
  double relaxation = 1;    ///< Divides D.
  bool pivot_lower = true;  ///< Whether it keeps a diagonal block's entries below the diagonal.
  bool pivot_upper = true;
  bool unit = false;
  bool single_precision = false;

  /// A triangular block is inverted more accurately with no swaps, and stays triangular.
  KOKKOS_FORCEINLINE_FUNCTION bool swaps_rows() const { return pivot_lower && pivot_upper; }
};

/// A GPU's scratch must hold two columns of a block.
inline constexpr int largest_factored_block = 1024;

/// Factors a. The first call for a plan also analyses its pattern.
template <class T, class Ordinal, class Offset>
struct FactorProblem {
  using Options = tessera::Options;

  const char* routine;
  Recipe recipe;
  BsrRef<T, Ordinal, Offset> a;

  void validate() const {
    require(a.block_rows == a.block_cols, routine, "A is ", a.shape(), "; it must be square");
    require(a.block_size <= largest_factored_block, routine, "the block size is ", a.block_size,
            "; the most is ", largest_factored_block);
    require(fits<int>(a.block_count + 2 * a.block_rows + 1), routine, "A has ", a.block_count,
            " blocks in ", a.block_rows, " rows, which is more than 32 bits can number");
    require(is_positive(recipe.relaxation) && recipe.relaxation < 2, routine, "the relaxation is ",
            recipe.relaxation, "; it must lie between 0 and 2");
  }
};

/// z = M^-1 r, with one vector in each column.
template <class T>
struct SweepProblem {
  const char* routine;
  Index order;
  MatrixRef<const T> r;
  MatrixRef<T> z;

  void validate() const {
    require(r.rows == order && z.rows == order, routine, "the matrix has order ", order,
            " but the input has ", r.rows, " rows and the output ", z.rows);
    require(r.cols == z.cols, routine, "the input has ", r.cols, " columns but the output has ",
            z.cols, "; they must match");
    require_apart(routine, {{"the output", z}, {"the input", r}});
  }
};

}  // namespace detail
}  // namespace tessera
