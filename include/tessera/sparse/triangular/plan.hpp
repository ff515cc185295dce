#pragma once

#include "tessera/core/concepts.hpp"
#include "tessera/core/until_finalize.hpp"
#include "tessera/sparse/matrix/bsr_matrix.hpp"
#include "tessera/sparse/triangular/spec.hpp"

namespace tessera::detail {

template <class RView, class ZView, class Exec, class Matrix>
concept SweepVectors =
    ViewOfRank<ZView, 1, 2> && ViewOfRank<RView, ZView::rank> && Output<ZView, Exec> &&
    Holds<ZView, scalar_of<Matrix>> && Input<RView, Exec, scalar_of<Matrix>>;

/// What TriangularPlan and the preconditioners share.
template <class Exec, class Matrix>
class FactoredPlan {
 public:
  /// Takes up the values that A holds now. It allocates nothing, and waits for exec to learn of a
  /// SingularBlock, after which the plan needs another refactor().
  void refactor() {
    using Problem = FactorProblem<T, typename Matrix::ordinal_type, typename Matrix::offset_type>;
    Held& plan = held_.or_fail(routine_);
    const Problem problem{routine_, plan.recipe, bsr_ref(plan.matrix)};
    problem.validate();
    spec::Entry<Exec, Problem>::run(plan.exec, problem, {}, plan.factors);
  }

  /// z = M^-1 r, for vectors or (row, vector) arrays that do not overlap. It only queues kernels.
  template <class RView, class ZView>
    requires SweepVectors<RView, ZView, Exec, Matrix>
  void apply(const RView& r, const ZView& z) const {
    const Held& plan = held_.or_fail(routine_);
    const SweepProblem<T> problem{routine_, plan.matrix.rows(), matrix_ref(r).as_const(),
                                  matrix_ref(z)};
    problem.validate();
    require_outside_matrix(*this, routine_, "the output", problem.z);
    static_cast<const AnyFactors<T>&>(*plan.factors).solve(problem.r, problem.z);
  }

  /// Values that the plan does not own may be gone, and their memory put to other use.
  template <class Entry>
  friend void require_outside_matrix(const FactoredPlan& plan, const char* routine,
                                     const char* name, const MatrixRef<Entry>& output) {
    const Matrix& matrix = plan.held_.or_fail(routine).matrix;
    if (matrix.values().use_count() > 0) require_outside(routine, name, output, bsr_ref(matrix));
  }

 protected:
  FactoredPlan(const Exec& exec, const Matrix& A, const Recipe& recipe)
      : routine_(recipe.routine), held_(std::make_shared<Held>(Held{exec, A, recipe, {}})) {
    refactor();
  }

 private:
  using T = scalar_of<Matrix>;

  struct Held {
    Exec exec;
    Matrix matrix;
    Recipe recipe;
    BackendSlot factors;
  };

  const char* routine_;
  UntilFinalize<Held> held_;
};

}  // namespace tessera::detail
