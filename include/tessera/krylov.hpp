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

template <class T, class Exec, class Map>
LinearMap<T> linear_map(const char* routine, const char* name, const Exec& exec, Map& map,
                        Index n) {
  if constexpr (IsIdentity<Map>) {
    return {};
  } else {
    if constexpr (BlockSparse<Map>) {
      require(map.rows() == n && map.cols() == n, routine, name, " is ",
              Shape{map.rows(), map.cols()}, " but x has ", n, " entries");
    }
    return [&, n](T* from, T* to) {
      KrylovVector<Exec, T> x(from, n);
      KrylovVector<Exec, T> y(to, n);
      if constexpr (BlockSparse<Map>) {
        spmv(exec, Op::none, 1, map, x, 0, y);
      } else if constexpr (Applies<Map, decltype(x)>) {
        map.apply(x, y);
      } else {
        map.apply(T{1}, x, T{}, y);
      }
    };
  }
}

template <class Exec, class Matrix, class Preconditioner, class BView, class XView>
SolveResult run_krylov(const char* routine, KrylovMethod method, const Exec& exec, Matrix& A,
                       Preconditioner& M, const BView& b, const XView& x,
                       const SolveOptions& options) {
  using T = scalar_of<XView>;
  const Index n = extent_of(x, 0);
  SolveResult result;
  spec::run(exec, KrylovProblem<T>{routine, method, linear_map<T>(routine, "A", exec, A, n),
                                   linear_map<T>(routine, "M", exec, M, n),
                                   matrix_ref(b).as_const(), matrix_ref(x), options, result});
  return result;
}

}  // namespace detail

/// Conjugate gradients, for A and M that are Hermitian and positive definite.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
SolveResult cg(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b, const XView& x,
               const SolveOptions& options = {}) {
  return detail::run_krylov("cg", detail::KrylovMethod::cg, exec, A, M, b, x, options);
}

/// BiCGStab, preconditioned on the right. A step applies A and M twice.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
SolveResult bicgstab(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b,
                     const XView& x, const SolveOptions& options = {}) {
  return detail::run_krylov("bicgstab", detail::KrylovMethod::bicgstab, exec, A, M, b, x, options);
}

/// Restarted GMRES, preconditioned on the right. It is flexible: M may change from step to step.
template <ExecutionSpace Exec, class Matrix, class Preconditioner, ViewOfRank<1> BView,
          ViewOfRank<1> XView>
  requires detail::KrylovOperands<Matrix, Preconditioner, BView, XView, Exec>
SolveResult gmres(const Exec& exec, Matrix&& A, Preconditioner&& M, const BView& b, const XView& x,
                  const SolveOptions& options = {}) {
  return detail::run_krylov("gmres", detail::KrylovMethod::gmres, exec, A, M, b, x, options);
}

}  // namespace tessera
