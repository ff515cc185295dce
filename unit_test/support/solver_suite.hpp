#pragma once

#include "support/band_matrix.hpp"
#include "support/suite.hpp"
#include "tessera/cholesky.hpp"
#include "tessera/gemv.hpp"
#include "tessera/lu.hpp"
#include "tessera/qr.hpp"
#include "tessera/triangular.hpp"

namespace kernel_tests {

using tessera::Diag;
using tessera::Side;

enum class Solver {
  getrf,
  getrs,
  gesv,
  invert,
  potrf,
  potrs,
  posv,
  trsm,
  gemv,
  geqrf,
  unmqr,
  gels
};

inline constexpr Solver every_solver[] = {
    Solver::getrf, Solver::getrs, Solver::gesv, Solver::invert, Solver::potrf, Solver::potrs,
    Solver::posv,  Solver::trsm,  Solver::gemv, Solver::geqrf,  Solver::unmqr, Solver::gels};

/// What is odd about member 1, or with `ties` about all.
enum class Oddity { none, ties, zero_column, nan, repeated_row };

struct SolverCase {
  Solver solver;
  Index m;
  Index n = m;  ///< Columns of A.
  Index count = 3;
  Index sides = 1;
  Storage a{};
  Storage b = a;
  Uplo uplo = Uplo::lower;
  Op op = Op::none;
  Side side = Side::left;
  Diag diag = Diag::non_unit;
  Exact alpha{1};
  Exact beta{};
  bool pivoting = true;
  bool shared = false;  ///< A has no batch axis.
  Condition condition = Condition::well;
  Oddity oddity = Oddity::none;

  bool is(std::initializer_list<Solver> solvers) const {
    return std::ranges::count(solvers, solver) > 0;
  }
  bool only_reads() const {
    return is({Solver::getrs, Solver::potrs, Solver::trsm, Solver::gemv, Solver::unmqr});
  }
  bool has_b() const { return only_reads() || is({Solver::gesv, Solver::posv, Solver::gels}); }
  bool has_info() const { return !only_reads() && solver != Solver::geqrf; }
  bool may_be_oblong() const {
    return is({Solver::getrf, Solver::gemv, Solver::geqrf, Solver::unmqr, Solver::gels});
  }
  bool from_right() const { return side == Side::right && is({Solver::trsm, Solver::unmqr}); }
  bool turned_product() const { return solver == Solver::gemv && is_transposed(op); }

  friend std::ostream& operator<<(std::ostream& out, const SolverCase& what) {
    constexpr const char* names[] = {"getrf", "getrs", "gesv", "invert", "potrf", "potrs",
                                     "posv",  "trsm",  "gemv", "geqrf",  "unmqr", "gels"};
    return out << names[static_cast<int>(what.solver)] << " on " << what.count << " of " << what.m
               << 'x' << what.n << " with " << what.sides << " sides, op " << name_of(what.op)
               << (what.uplo == Uplo::upper ? ", upper" : "")
               << (what.from_right() ? ", right" : "") << (what.diag == Diag::unit ? ", unit" : "")
               << (what.pivoting ? "" : ", no pivoting") << (what.shared ? ", shared" : "")
               << ", condition " << static_cast<int>(what.condition) << ", oddity "
               << static_cast<int>(what.oddity) << "\nA: " << what.a << "\nB: " << what.b;
  }
};

/// The operands of a case. `vector` is tau, or gemv's X; B is its Y.
struct SolverCall : SolverCase {
  SolverCall(const Kind& kind, const SolverCase& what)
      : SolverCase(what),
        A(kind, {shared ? 1 : count, m, n}, a),
        B(kind,
          solver == Solver::gemv ? Triple{count, turned_product() ? n : m, 1}
          : from_right()         ? Triple{count, sides, m}
                                 : Triple{count, m, sides},
          b),
        vector(kind,
               solver == Solver::gemv ? Triple{count, turned_product() ? m : n, 1}
                                      : Triple{A.extent(0), std::min(m, n), 1},
               b),
        pivots(kind_of<int>(), {A.extent(0), std::min(m, n), 1}, b),
        info(kind_of<int>(), {count, 1, 1}) {}

  Array A;
  Array B;
  Array vector;
  Array pivots;
  Array info;
};

/// The batched call on any execution space.
template <class T, class Space>
void call_batched(const Space& exec, const SolverCall& call) {
  namespace batched = tessera::batched;
  using enum Solver;
  const auto A = call.A.batch<T>();
  const auto B = call.B.batch<T>();
  const auto info = call.info.vector<int>();
  const T alpha = call.alpha.as<T>();
  const auto factor_lu = [&](const auto& pivots) {
    call.solver == getrf ? batched::getrf(exec, A, pivots, info)
                         : batched::gesv(exec, A, pivots, B, info);
  };
  const auto solve = [&](const auto& a, const auto& pivots, const auto& tau) {
    if (call.solver == getrs && call.pivoting) batched::getrs(exec, call.op, a, pivots, B);
    if (call.solver == getrs && !call.pivoting)
      batched::getrs(exec, call.op, a, tessera::NoPivoting{}, B);
    if (call.solver == potrs) batched::potrs(exec, call.uplo, a, B);
    if (call.solver == trsm)
      batched::trsm(exec, call.side, call.uplo, call.op, call.diag, alpha, a, B);
    if (call.solver == unmqr) batched::unmqr(exec, call.side, call.op, a, tau, B);
    if (call.solver == gemv)
      batched::gemv(exec, call.op, alpha, a, call.vector.matrix<T>(), call.beta.as<T>(),
                    call.B.matrix<T>());
  };
  if (call.is({getrf, gesv}))
    call.pivoting ? factor_lu(call.pivots.matrix<int>()) : factor_lu(tessera::NoPivoting{});
  if (call.solver == invert) batched::invert(exec, A, info);
  if (call.solver == potrf) batched::potrf(exec, call.uplo, A, info);
  if (call.solver == posv) batched::posv(exec, call.uplo, A, B, info);
  if (call.solver == geqrf) batched::geqrf(exec, A, call.vector.matrix<T>());
  if (call.solver == gels) batched::gels(exec, A, B, info);
  call.shared ? solve(call.A.matrix<const T>(1), call.pivots.vector<const int>(1),
                      call.vector.vector<const T>(1))
              : solve(A, call.pivots.matrix<int>(), call.vector.matrix<T>());
}

struct SolverSubject {
  Kind kind;
  void (*run)(const SolverCall&);

  friend std::ostream& operator<<(std::ostream& out, const SolverSubject& subject) {
    return out << subject.kind.name;
  }
};

AssertionResult verify(const SolverSubject& subject, const SolverCase& what);

/// What every form of the dense solvers must do.
class Solvers : public Suite<SolverSubject, SolverCase> {};
/// The sizes at which the batched kernels change.
class SolverSizes : public Solvers {};

}  // namespace kernel_tests
