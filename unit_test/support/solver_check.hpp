#pragma once

#include "support/solver_oracle.hpp"
#include "support/solver_suite.hpp"

namespace kernel_tests {

/// Fills the operands of a dense solver's case, and judges what a routine makes of them by LAPACK's
/// residual ratios. Solves get their factors from LAPACK.
class SolverCheck {
  using enum Solver;

 public:
  SolverCheck(const Kind& kind, const SolverCase& what)
      : kind_(kind), call_(kind, what), random_(what.count + 7 * what.m + 1009 * what.n) {
    for (Index p = 0; p < call_.A.extent(0); ++p) add_member(p);
    const Exact scale{call_.solver == gemv ? 1 : scale_of(what.condition, kind)};
    call_.B.for_each([&](const Triple& at) {
      if (call_.has_b())
        call_.B.set(at, call_.solver == gemv && call_.beta == Exact{}
                            ? not_a_number
                            : random_.value(kind) * scale);
    });
    if (call_.solver == gemv) call_.vector.fill(random_);
    if (call_.solver == geqrf) call_.vector.fill(not_a_number);
    if (call_.is({getrf, gesv}) && call_.pivoting) call_.pivots.fill({-1});
    call_.info.fill({-77});
  }

  const SolverCall& call() const { return call_; }

  void send() const {
    for (const Array* array : {&call_.A, &call_.B, &call_.vector, &call_.pivots, &call_.info})
      array->send();
  }

  AssertionResult judge() {
    for (Array* array : {&call_.A, &call_.vector, &call_.pivots}) {
      if (auto result =
              call_.only_reads() ? array->untouched("an input") : array->receive("an output");
          !result)
        return result;
    }
    for (Array* array : {&call_.B, &call_.info}) {
      if (auto result = array->receive("an output"); !result) return result;
    }
    for (Index p = 0; p < call_.count; ++p) {
      if (auto result = judge_member(p); !result) return result << ", in member " << p;
    }
    return AssertionSuccess();
  }

 private:
  bool is_cholesky() const { return call_.is({potrf, potrs, posv}); }
  bool in_triangle(Index i, Index j) const { return call_.uplo == Uplo::lower ? i >= j : i <= j; }
  Index odd_column() const { return std::min(call_.m, call_.n) * 2 / 3; }
  bool fails(Index p) const { return p == 1 && call_.oddity > Oddity::ties; }

  Dense draw_matrix() {
    const auto [m, n] = std::pair(call_.m, call_.n);
    const bool ill = call_.condition == Condition::ill;
    const long double worst = 0.1L / kind_.unit_roundoff();
    if (is_cholesky())
      return graded_matrix(kind_, n, n, ill ? std::sqrt(worst) : 10, true, random_);
    if (ill && call_.pivoting && !call_.is({trsm, gels}))
      return graded_matrix(kind_, m, n, call_.has_info() ? std::sqrt(worst) : worst, false,
                           random_);
    const bool dominant = !call_.pivoting || call_.is({trsm, gels});
    return Dense::of(m, n, [&](Index i, Index j) {
      if (call_.oddity == Oddity::ties && !dominant) return random_.whole_value(kind_);
      return random_.value(kind_) *
             Exact{dominant && i != j ? 0.25L / static_cast<long double>(m) : 1};
    });
  }

  void add_member(Index p) {
    const bool unit = call_.solver == trsm && call_.diag == Diag::unit;
    Dense a =
        Exact{unit || call_.solver == gemv ? 1 : scale_of(call_.condition, kind_)} * draw_matrix();
    a.for_each([&](Index i, Index j) {
      if (fails(p) && j == odd_column() && call_.oddity == Oddity::zero_column) a(i, j) = {};
      if (fails(p) && j == odd_column() && i == j && call_.oddity == Oddity::nan)
        a(i, j) = not_a_number;
      if (fails(p) && i == a.rows - 1 && call_.oddity == Oddity::repeated_row) a(i, j) = a(0, j);
      a(i, j) = kind_.rounded(a(i, j));
      if (call_.solver == trsm && (!in_triangle(i, j) || (unit && i == j)))
        a(i, j) = {i == j ? 1.0L : 0};
    });

    Factors stored{a};
    if (call_.solver == getrs) stored = call_.pivoting ? lapack_lu(a) : unpivoted_lu(a);
    if (call_.solver == potrs) stored = lapack_cholesky(a, call_.uplo);
    if (call_.solver == unmqr) stored = lapack_qr(a);
    const bool unread = call_.is({trsm, gemv}) && call_.alpha == Exact{};
    a.for_each([&](Index i, Index j) {
      if ((is_cholesky() || call_.solver == trsm) && (!in_triangle(i, j) || (unit && i == j)))
        return;
      call_.A.set({p, i, j}, unread ? not_a_number : stored.matrix(i, j));
    });
    for (Index k = 0; k < std::ssize(stored.steps); ++k)
      (call_.solver == getrs ? call_.pivots : call_.vector).set({p, k, 0}, stored.steps[k]);
    matrices_.push_back(a);
  }

  static Dense received(const Array& array, Index p) {
    return Dense::of(array.extent(1), array.extent(2),
                     [&](Index i, Index j) { return array.received({p, i, j}); });
  }
  static Dense sent(const Array& array, Index p) {
    return Dense::of(array.extent(1), array.extent(2),
                     [&](Index i, Index j) { return array.sent({p, i, j}); });
  }

  AssertionResult small(const char* what, const Dense& residual, long double scale) const {
    const long double norm = residual.one_norm();
    const long double ratio = norm == 0 ? 0 : norm / (scale * kind_.unit_roundoff());
    return ratio < largest_ratio ? AssertionSuccess()
                                 : AssertionFailure() << what << " has the ratio " << ratio;
  }

  AssertionResult judge_info(Index p) const {
    const auto info = static_cast<Index>(call_.info.received({p, 0, 0}).re);
    // Where a NaN or a repeated row shows depends on the pivots.
    const bool anywhere =
        call_.oddity == Oddity::repeated_row || (call_.oddity == Oddity::nan && !is_cholesky());
    const bool right = !fails(p)  ? info == 0
                       : anywhere ? info > 0 && info <= call_.n
                                  : info == odd_column() + 1;
    return right ? AssertionSuccess() : AssertionFailure() << "info is " << info;
  }

  AssertionResult judge_member(Index p) const {
    if (auto result = call_.has_info() ? judge_info(p) : AssertionSuccess(); !result || fails(p))
      return result;
    const Index own = call_.shared ? 0 : p;
    const Dense& a = matrices_[own];
    const Dense output = received(call_.A, own);
    const Dense b = sent(call_.B, p);
    const Dense x = received(call_.B, p);
    const auto order = static_cast<long double>(std::max(a.rows, a.cols));
    const auto times = [&](const Dense& left, const Dense& other) {
      return call_.from_right() ? other * left : left * other;
    };

    AssertionResult result = AssertionSuccess();
    if (call_.is({getrf, gesv})) result = judge_lu(p, a, output);
    if (call_.is({potrf, posv})) {
      const Dense factor = Dense::of(a.rows, a.cols, [&](Index i, Index j) {
        return in_triangle(i, j) ? output(i, j) : Exact{};
      });
      const Dense l = call_.uplo == Uplo::lower ? factor : factor.adjoint();
      result = small("A - L L'", a - l * l.adjoint(), order * a.one_norm());
    }
    if (result && call_.is({getrs, gesv, potrs, posv}))
      result = solves(call_.solver == getrs ? a.under(call_.op) : a, call_.B, p);
    if (call_.solver == invert)
      return small("I - X A", Dense::identity(a.rows) - output * a,
                   order * a.one_norm() * output.one_norm());
    if (call_.solver == trsm)
      return small("op(A) X - alpha B",
                   times(a.under(call_.op), x) - kind_.rounded(call_.alpha) * b,
                   order * a.one_norm() * x.one_norm());
    if (call_.solver == gemv) {
      const Dense vector = sent(call_.vector, p);
      const Dense old = call_.beta == Exact{} ? Dense{b.rows, 1} : kind_.rounded(call_.beta) * b;
      const Dense scaled = kind_.rounded(call_.alpha) * a.under(call_.op);
      return small("Y", x - scaled * vector - old,
                   scaled.one_norm() * vector.one_norm() + old.one_norm());
    }
    if (call_.solver == geqrf) return judge_qr(p, a, output);
    if (call_.solver == unmqr) {
      const Dense q = q_of({output, received(call_.vector, own).entries});
      return small("op(Q) B", x - times(q.under(call_.op), b), order * b.one_norm());
    }
    if (call_.solver == gels) {
      const Dense solution = Dense::of(a.cols, x.cols, [&](Index i, Index j) { return x(i, j); });
      return small("A' (B - A X)", a.adjoint() * (b - a * solution),
                   order * a.one_norm() * b.one_norm());
    }
    return result;
  }

  AssertionResult judge_lu(Index p, const Dense& a, const Dense& output) const {
    const Index steps = std::min(a.rows, a.cols);
    Dense swapped = a;
    // Rounding may settle a near tie either way. The first two steps of whole numbers are exact.
    const Index certain = call_.oddity == Oddity::ties                          ? 2
                          : kind_.single() || call_.condition == Condition::ill ? 0
                                                                                : steps;
    const Factors lapack = lapack_lu(a);
    for (Index k = 0; call_.pivoting && k < steps; ++k) {
      const Exact pivot = call_.pivots.received({p, k, 0});
      if (pivot.re < k || pivot.re >= a.rows || (k < certain && pivot != lapack.steps[k]))
        return AssertionFailure() << "pivot " << k << " is " << pivot.re << ", and LAPACK's "
                                  << lapack.steps[k].re;
      for (Index j = 0; j < a.cols; ++j)
        std::swap(swapped(k, j), swapped(static_cast<Index>(pivot.re), j));
    }
    const Dense l = Dense::of(a.rows, steps, [&](Index i, Index j) {
      return i > j ? output(i, j) : Exact{i == j ? 1.0L : 0};
    });
    return small("P A - L U", swapped - l * upper_part(output, steps),
                 static_cast<long double>(a.cols) * a.one_norm());
  }

  AssertionResult judge_qr(Index p, const Dense& a, const Dense& output) const {
    const Factors found{output, received(call_.vector, p).entries};
    const Dense q = q_of(found);
    const auto m = static_cast<long double>(a.rows);
    if (auto result = small("I - Q' Q", Dense::identity(a.rows) - q.adjoint() * q, m); !result)
      return result;
    if (!found.steps.empty() &&
        !(found.steps[0] - lapack_qr(a).steps[0]).within(largest_ratio * kind_.unit_roundoff()))
      return AssertionFailure() << "the first tau is " << found.steps[0]
                                << ", which is not LAPACK's";
    return small("A - Q R", a - q * upper_part(output, a.rows), m * a.one_norm());
  }

  Kind kind_;
  SolverCall call_;
  Random random_;
  std::vector<Dense> matrices_;
};

}  // namespace kernel_tests
