#pragma once

#include "tessera/iterative/spec.hpp"
#include "tessera/spmv.hpp"

// Krylov methods for A x = b, where x holds the first guess. They return when x is ready.
//
// A is a BsrMatrix, an SpmvPlan, or any object whose `apply(x, y)` sets y = A x; M's sets y to
// M^-1 x. Each gets two contiguous Views of rank 1, and queues its work on `exec` or finishes it.
// A solve that does not converge says why in its result. Wrong extents or options throw
// std::invalid_argument.
namespace tessera {

/// M = I.
struct NoPreconditioner {};

namespace detail {

template <class Exec, class T>
using KrylovVector = Kokkos::View<T*, typename Exec::memory_space>;

template <class Map, class Vector>
concept Applies = requires(Map& map, Vector& v) { map.apply(v, v); };

template <class Map, class Vector>
concept AppliesScaled =
    requires(Map& map, Vector& v, scalar_of<Vector> a) { map.apply(a, v, a, v); };

template <class Map, class Exec, class T>
concept LinearOperator =
    Applies<Map, KrylovVector<Exec, T>> || AppliesScaled<Map, KrylovVector<Exec, T>> ||
    (BlockSparse<std::remove_reference_t<Map>> && AccessibleFrom<std::remove_cvref_t<Map>, Exec> &&
     MultipliesInto<scalar_of<std::remove_cvref_t<Map>>, T>);

template <class Map>
concept IsIdentity = std::same_as<std::remove_cvref_t<Map>, NoPreconditioner>;

template <class Matrix, class Preconditioner, class BView, class XView, class Exec>
concept KrylovOperands =
    Output<XView, Exec> && Input<BView, Exec, scalar_of<XView>> &&
    LinearOperator<Matrix, Exec, scalar_of<XView>> &&
    (IsIdentity<Preconditioner> || LinearOperator<Preconditioner, Exec, scalar_of<XView>>);

template <class T, class Exec, class Value, class Ordinal, class Offset>
auto row_scanner(const char* routine, const Exec& exec, const BsrRef<Value, Ordinal, Offset>& a) {
  return [=](const RowSizes<T>& sizes) {
    SizeRange found;
    spec::run(exec, RowSizesProblem<Value, T, Ordinal, Offset>{routine, a, sizes, found});
    return found;
  };
}

/// Throws unless what is known of the operator suits x.
template <class T, class Exec, class Map>
LinearOperatorRef<T> operator_ref(const char* routine, const char* name, const Exec& exec, Map& map,
                                  const MatrixRef<T>& x) {
  LinearOperatorRef<T> made;
  const auto require_to_suit = [&](Shape shape, const auto& matrix) {
    require(shape.rows == x.rows && shape.cols == x.rows, routine, name, " is ", shape,
            " but x has ", x.rows, " entries");
    require_outside(routine, "x", x, matrix, name);
  };
  if constexpr (BlockSparse<Map>) {
    require_to_suit(bsr_ref(map).shape(), bsr_ref(map));
    made.scan_rows = row_scanner<T>(routine, exec, bsr_ref(map));
  } else if constexpr (requires { planned_product(map, routine); }) {
    const auto& product = planned_product(map, routine);
    require_to_suit(product.shape(), product.matrix());
    if (product.rows()) made.scan_rows = row_scanner<T>(routine, exec, *product.rows());
  } else if constexpr (requires { require_outside_matrix(map, routine, "x", x); }) {
    require_outside_matrix(map, routine, "x", x);
  }
  if constexpr (!IsIdentity<Map>) {
    made.apply = [&, n = x.rows](T* from, T* to) {
      KrylovVector<Exec, T> in(from, n);
      KrylovVector<Exec, T> out(to, n);
      if constexpr (BlockSparse<Map>) {
        spmv(exec, Op::none, 1, map, in, 0, out);
      } else if constexpr (Applies<Map, decltype(in)>) {
        map.apply(in, out);
      } else {
        map.apply(T{1}, in, T{}, out);
      }
    };
  }
  return made;
}

template <class Exec, class Matrix, class Preconditioner, class BView, class XView>
SolveResult run_krylov(const char* routine, KrylovMethod method, const Exec& exec, Matrix& A,
                       Preconditioner& M, const BView& b, const XView& x,
                       const SolveOptions& options) {
  const auto unknowns = matrix_ref(x);
  SolveResult result;
  spec::run(exec, KrylovProblem<scalar_of<XView>>{
                      routine, method, operator_ref(routine, "A", exec, A, unknowns),
                      operator_ref(routine, "M", exec, M, unknowns), matrix_ref(b).as_const(),
                      unknowns, options, result});
  return result;
}

}  // namespace detail

/// Conjugate gradients, for A and M that are Hermitian and positive definite.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
[[nodiscard]] SolveResult cg(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b,
                             const XView& x, const SolveOptions& options = {}) {
  return detail::run_krylov("cg", detail::KrylovMethod::cg, exec, A, M, b, x, options);
}

/// BiCGStab, preconditioned on the right. A step applies A and M twice.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
[[nodiscard]] SolveResult bicgstab(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b,
                                   const XView& x, const SolveOptions& options = {}) {
  return detail::run_krylov("bicgstab", detail::KrylovMethod::bicgstab, exec, A, M, b, x, options);
}

/// Restarted GMRES, preconditioned on the right. It is flexible: M may change from step to step.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
[[nodiscard]] SolveResult gmres(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b,
                                const XView& x, const SolveOptions& options = {}) {
  return detail::run_krylov("gmres", detail::KrylovMethod::gmres, exec, A, M, b, x, options);
}

}  // namespace tessera
