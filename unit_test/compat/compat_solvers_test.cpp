// Kokkos Kernels' unpivoted LU, triangular solves, QR and small helpers, in each mode.

#include <KokkosBatched_AddRadial_Decl.hpp>
#include <KokkosBatched_ApplyPivot_Decl.hpp>
#include <KokkosBatched_ApplyQ_Decl.hpp>
#include <KokkosBatched_Axpy.hpp>
#include <KokkosBatched_Dot.hpp>
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemv_Decl.hpp>
#include <KokkosBatched_Gesv.hpp>
#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_QR_Decl.hpp>
#include <KokkosBatched_QR_WithColumnPivoting_Decl.hpp>
#include <KokkosBatched_SVD_Decl.hpp>
#include <KokkosBatched_Trsv_Decl.hpp>
#include <KokkosBatched_Trtri_Decl.hpp>
#include <KokkosBatched_Xpay.hpp>
#include <KokkosBlas.hpp>
#include <deque>

#include "support/dense.hpp"
#include "support/suite.hpp"

namespace kernel_tests::compat_solvers {
namespace {

using namespace KokkosBatched;
using KokkosBatched::Diag, KokkosBatched::Gesv, KokkosBatched::Side, KokkosBatched::Uplo;
using Member = Kokkos::TeamPolicy<Exec>::member_type;
using Matrix = Strided<double**>;
using Column = Strided<double*>;
using Plain = Trans::NoTranspose;
using Turned = Trans::Transpose;
using Any = Algo::Level3::Blocked;

static_assert(KokkosBlas::is_trans_v<Plain> && !KokkosBlas::is_trans_v<const Plain> &&
              is_side_v<Side::Left>);
static_assert(KokkosBlas::is_level2_v<Algo::ApplyQ::Blocked> &&
              !KokkosBlas::is_level2_v<Algo::QR::Blocked>);
static_assert(KokkosBlas::is_mode_v<Mode::Team> && !KokkosBlas::is_mode_v<Side::Left>);

/// Operands among sentinels.
class CompatDense : public testing::Test {
 protected:
  Dense random(Index rows, Index cols, long double diagonal = 0) {
    return Dense::of(rows, cols, [&](Index i, Index j) {
      const Kind kind = kind_of<double>();
      return kind.rounded(random_.value(kind) + Exact{i == j ? diagonal : 0});
    });
  }

  Matrix matrix(const Dense& given) {
    Array& array =
        arrays_.emplace_back(kind_of<double>(), Triple{given.rows, given.cols, 1},
                             Storage{arrays_.size() % 2 == 0 ? layout_left : layout_right});
    given.for_each([&](Index i, Index j) { array.set({i, j, 0}, given(i, j)); });
    array.send();
    return array.matrix<double>();
  }
  Column column(const Dense& given) { return Kokkos::subview(matrix(given), Kokkos::ALL, 0); }
  Column room(Index size) { return column({size, 1}); }

  template <class View>
  Dense read(const View& view) {
    Array& array = *std::ranges::find(arrays_, view.data(), &Array::data<double>);
    EXPECT_TRUE(array.receive("an operand"));
    return Dense::of(array.extent(0), array.extent(1),
                     [&](Index i, Index j) { return array.received({i, j, 0}); });
  }

  static AssertionResult near(const Dense& found, const Dense& expected) {
    const long double error = (found - expected).one_norm();
    if (error <= largest_ratio * 0x1p-53L * found.rows * expected.one_norm())
      return AssertionSuccess();
    return AssertionFailure() << "the error is " << error;
  }

  static Dense lower(const Dense& a, bool unit) {
    return Dense::of(a.rows, std::min(a.rows, a.cols), [&](Index i, Index j) {
      return i < j ? Exact{} : i == j && unit ? Exact{1} : a(i, j);
    });
  }
  static Dense upper(const Dense& a, bool unit = false) {
    return lower(a.adjoint(), unit).adjoint();
  }

  template <class In>
  void check_lu();
  template <class In>
  void check_triangles();
  template <class In>
  void check_qr();

 private:
  Random random_{7};
  std::deque<Array> arrays_;
};

template <class... T>
struct ArgumentList {};
template <class First, class... Rest>
struct ArgumentList<First, Rest...> {
  First first;
  ArgumentList<Rest...> rest;
};

template <class Routine, class... Arguments>
struct OneCall {
  static constexpr bool serial =
      requires(Arguments... arguments) { Routine::invoke(arguments...); };

  ArgumentList<Arguments...> all;
  Kokkos::View<int> status;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    if constexpr (serial) {
      status() = call(all);
    } else {
      const int own = call(all, member);
      Kokkos::single(Kokkos::PerTeam(member), [&] { status() = own; });
    }
  }

  template <class... Rest, class... Taken>
  KOKKOS_FUNCTION static int call(const ArgumentList<Rest...>& left, const Taken&... taken) {
    if constexpr (sizeof...(Rest) == 0) {
      return Routine::invoke(taken...);
    } else {
      return call(left.rest, taken..., left.first);
    }
  }
};

template <class... T>
ArgumentList<T...> packed(const T&... values) {
  if constexpr (sizeof...(T) == 0) {
    return {};
  } else {
    return [](const auto& first, const auto&... rest) {
      return ArgumentList<T...>{first, packed(rest...)};
    }(values...);
  }
}

template <class Routine>
constexpr bool in_serial_mode = false;
template <template <class...> class Routine, class... Tags>
constexpr bool in_serial_mode<Routine<Tags...>> = (std::same_as<Tags, Mode::Serial> || ...);

/// Calls Routine::invoke once in a kernel, with a team member first if it takes one.
template <class Routine, class... Arguments>
int called(const Arguments&... arguments) {
  const OneCall<Routine, Arguments...> call{packed(arguments...), Kokkos::View<int>("status")};
  constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
  const bool alone = call.serial || in_serial_mode<Routine>;
  const int threads = alone ? 1 : on_host ? std::min(2, Exec().concurrency()) : 24;
  Kokkos::parallel_for(Kokkos::TeamPolicy<Exec>(1, threads, alone || on_host ? 1 : 4)
                           .set_scratch_size(0, Kokkos::PerTeam(1024)),
                       call);
  int status = 0;
  Kokkos::deep_copy(status, call.status);
  return status;
}

template <class In>
void CompatDense::check_lu() {
  for (const auto& [m, n] : {std::pair(7, 7), {9, 4}, {3, 6}}) {
    const Dense a = random(m, n, 9);
    for (const double tiny : {0.0, -0.5}) {
      const Matrix A = matrix(a);
      EXPECT_EQ((called<LU<Member, In, Any>>(A, tiny)), 0);
      const Dense shift =
          Dense::of(m, n, [&](Index i, Index j) { return Exact{i == j ? tiny : 0}; });
      EXPECT_TRUE(near(lower(read(A), true) * upper(read(A)), a - shift)) << In::name();
    }
  }
  const Dense a = random(7, 7, 9), b = random(7, 2);
  const Matrix A = matrix(a), B = matrix(b);
  called<LU<Member, In, Any>>(A, 0.0);
  EXPECT_EQ((called<SolveLU<Member, Turned, In, Any>>(A, B)), 0);
  EXPECT_TRUE(near(a.adjoint() * read(B), b)) << In::name();
}

TEST_F(CompatDense, LuShiftsEveryPivotAndSolvesInEveryMode) {
  check_lu<Mode::Serial>();
  check_lu<Mode::Team>();
  check_lu<Mode::TeamVector>();
}

template <class In>
void CompatDense::check_triangles() {
  const Dense a = random(8, 8, 9), b = random(3, 6), v = random(8, 1);
  const Dense corner = Dense::of(6, 6, [&](Index i, Index j) { return a(i, j); });
  const Matrix A = matrix(a), B = matrix(b);
  EXPECT_EQ(
      (called<Trsm<Member, Side::Right, Uplo::Lower, Turned, Diag::NonUnit, In, Any>>(2.0, A, B)),
      0);
  EXPECT_TRUE(near(read(B) * lower(corner, false).adjoint(), Exact{2} * b)) << In::name();
  const Column x = column(v);
  EXPECT_EQ((called<Trsv<Member, Uplo::Upper, Plain, Diag::Unit, In, Any>>(1, A, x)), 0);
  EXPECT_TRUE(near(upper(a, true) * read(x), v)) << In::name();
  EXPECT_EQ((called<Trsv<Member, Uplo::Upper, Plain, Diag::Unit, In, Any>>(1, A, room(7))), 1);
}

TEST_F(CompatDense, TriangularSolvesInEveryMode) {
  check_triangles<Mode::Serial>();
  check_triangles<Mode::Team>();
  check_triangles<Mode::TeamVector>();
}

TEST_F(CompatDense, InversesOfFactors) {
  for (const Index n : {1, 2, 3, 6, 9}) {
    const Dense a = random(n, n, 12);
    for (const Index work : {Index{1}, n * n}) {
      const Matrix A = matrix(a);
      called<SerialLU<Any>>(A);
      EXPECT_EQ((called<TeamInverseLU<Member, Any>>(A, room(work))), 0);
      EXPECT_TRUE(near(a * read(A), Dense::identity(n))) << n;
    }
  }
}

TEST_F(CompatDense, InversesOfTriangles) {
  Dense a = random(6, 6, 9);
  const Matrix L = matrix(a), U = matrix(a);
  using Trtri = SerialTrtri<Uplo::Upper, Diag::NonUnit, Any>;
  EXPECT_EQ(called<Trtri>(U), 0);
  EXPECT_TRUE(near(upper(a) * upper(read(U)), Dense::identity(6)));
  EXPECT_EQ((called<SerialTrtri<Uplo::Lower, Diag::Unit, Any>>(L)), 0);
  EXPECT_TRUE(near(lower(a, true) * lower(read(L), true), Dense::identity(6)));
  EXPECT_EQ(upper(read(L)).entries, upper(a).entries);
  a(3, 3) = {};
  const Matrix singular = matrix(a);
  EXPECT_EQ(called<Trtri>(singular), 4);
  EXPECT_EQ(read(singular).entries, a.entries);
}

TEST_F(CompatDense, GesvSolvesAnyRegularMatrix) {
  const Dense b = random(6, 1);
  Dense a = Dense::of(6, 6, [large = random(6, 6, 9)](Index i, Index j) {
    return i == j ? Exact{} : large((i + 1) % 6, j);
  });
  const Column x = room(6), team_x = room(6);
  EXPECT_EQ(called<SerialGesv<Gesv::Default>>(matrix(a), x, column(b), matrix({6, 10})), 0);
  EXPECT_TRUE(near(a * read(x), b));
  EXPECT_EQ((called<TeamVectorGesv<Member, Gesv::Default>>(matrix(a), team_x, column(b))), 0);
  EXPECT_TRUE(near(a * read(team_x), b));
  EXPECT_EQ(called<SerialGesv<Gesv::Default>>(matrix(a), x, column(b), matrix({5, 10})), 1);
  EXPECT_EQ(called<SerialGesv<Gesv::Default>>(matrix({6, 6}), x, column(b), matrix({6, 10})), 1);

  a = random(6, 6, 9);
  const Matrix A = matrix(a);
  const Column y = column(b);
  EXPECT_EQ((called<TeamGesv<Member, Gesv::NoPivoting>>(A, x, y)), 0);
  EXPECT_TRUE(near(a * read(x), b));
  EXPECT_TRUE(near(lower(read(A), true) * upper(read(A)), a));
  EXPECT_EQ(read(y).entries, b.entries);
}

template <class In>
void CompatDense::check_qr() {
  const Dense a = random(5, 5);
  const Matrix A = matrix(a), B = matrix(a), Q = matrix(Dense::identity(5));
  const Column t = room(5);
  EXPECT_EQ((called<QR<Member, In, Any>>(A, t, room(5))), 0);
  const Dense factors = read(A), vectors = lower(factors, true);
  Dense q = Dense::identity(5);
  for (Index j = 0; j < 5; ++j) {
    const Dense u = Dense::of(5, 1, [&](Index i, Index /*one*/) { return vectors(i, j); });
    q = q - Exact{1 / read(t)(j, 0).re} * (q * u * u.adjoint());
  }
  EXPECT_TRUE(near(q * upper(factors), a)) << In::name();
  EXPECT_LT(factors(0, 0).re * a(0, 0).re, 0);
  EXPECT_EQ(read(t)(4, 0).re, 0.5);
  EXPECT_EQ((called<ApplyQ<Member, Side::Left, Turned, In, Any>>(A, t, B, room(5))), 0);
  EXPECT_TRUE(near(read(B), upper(factors)));
  EXPECT_EQ((called<ApplyQ<Member, Side::Right, Plain, In, Any>>(A, t, Q, room(5))), 0);
  EXPECT_TRUE(near(read(Q), q));
}

TEST_F(CompatDense, QrKeepsTheReciprocalOfTau) {
  check_qr<Mode::Serial>();
  check_qr<Mode::TeamVector>();
  EXPECT_EQ(called<SerialQR<Any>>(matrix({5, 3}), room(2), room(3)), 1);
}

/// Returns the rank.
struct PivotedQr {
  KOKKOS_FUNCTION static int invoke(const Member& member, const Matrix& A, const Column& t,
                                    const Kokkos::View<int*, Memory>& p, int rank) {
    const int status =
        TeamVectorQR_WithColumnPivoting<Member, Any>::invoke(member, A, t, p, t, rank);
    return status == 0 ? rank : -status;
  }
};

TEST_F(CompatDense, PivotedQrGivesRelativeSwapsAndTheRank) {
  const Dense a =
      Dense::of(6, 4, [](Index i, Index j) { return Exact{j % 2 == 0 ? 1.L + j : 1.L * i * j}; });
  for (const int given : {0, -1}) {
    const Matrix A = matrix(a);
    const Column t = room(4);
    const Kokkos::View<int*, Memory> p("p", 4);
    EXPECT_EQ(called<PivotedQr>(A, t, p, given), 2);
    EXPECT_EQ(read(t)(3, 0).re == 0, given == -1) << "only a rank of -1 stops the work";
    const auto swaps = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, p);
    EXPECT_EQ(swaps(0), 3);
    EXPECT_EQ(swaps(1), 1);
    if (given == -1) continue;
    Dense swapped = a;
    for (int j = 0; j < 4; ++j) {
      for (Index i = 0; i < 6; ++i) std::swap(swapped(i, j), swapped(i, j + swaps(j)));
    }
    const Matrix B = matrix(swapped);
    EXPECT_EQ((called<SerialApplyQ<Side::Left, Turned, Any>>(A, t, B, room(4))), 0);
    const Dense factors = read(A);
    EXPECT_TRUE(near(read(B), Dense::of(6, 4, [&](Index i, Index j) {
                       return i <= j ? factors(i, j) : Exact{};
                     })));
  }
}

TEST_F(CompatDense, SvdHasSquareVectorsAndEndsOnANan) {
  Dense a = random(3, 5);
  const Matrix U = matrix({3, 3}), Vt = matrix({5, 5});
  const Column s = room(3), alone = room(3);
  EXPECT_EQ(called<SerialSVD>(SVD_USV_Tag(), matrix(a), U, s, Vt, room(5)), 0);
  const Dense values = read(s), vt = read(Vt);
  const Dense sigma =
      Dense::of(3, 5, [&](Index i, Index j) { return i == j ? values(i, 0) : Exact{}; });
  EXPECT_TRUE(near(read(U) * sigma * vt, a));
  EXPECT_TRUE(near(vt * vt.adjoint(), Dense::identity(5)));
  EXPECT_EQ(called<SerialSVD>(SVD_S_Tag(), matrix(a), alone, room(5), 1e-12, 100), 0);
  EXPECT_TRUE(near(read(alone), values));
  a(1, 2) = not_a_number;
  EXPECT_EQ(called<SerialSVD>(SVD_S_Tag(), matrix(a), alone, room(5)), 1);
}

TEST_F(CompatDense, OperandsMayBeLargerThanNeeded) {
  const auto corner = [](const Dense& whole, Index rows, Index cols) {
    return Dense::of(rows, cols, whole);
  };
  const Dense a = random(3, 3, 5), b = random(5, 4), tall = random(4, 3);
  const Matrix C = matrix({3, 3});
  EXPECT_EQ((called<TeamGemm<Member, Plain, Plain, Any>>(1, matrix(a), matrix(b), 0, C)), 0);
  EXPECT_TRUE(near(read(C), a * corner(b, 3, 3)));
  EXPECT_EQ((called<SerialGemm<Plain, Turned, Any>>(1, matrix(tall), matrix(b), 0, C)), 0);
  EXPECT_TRUE(near(read(C), corner(tall, 3, 3) * corner(b, 3, 3).adjoint()));
  EXPECT_EQ((called<SerialGemm<Plain, Plain, Any>>(1, matrix(b), matrix(a), 0, C)), 1);

  const Matrix larger = matrix(b);
  EXPECT_EQ(called<SerialCopy<>>(matrix(a), larger), 0);
  EXPECT_EQ(read(larger).entries, Dense::of(5, 4, [&](Index i, Index j) {
                                    return i < 3 && j < 3 ? a(i, j) : b(i, j);
                                  }).entries);

  const auto expect_solution = [&](const Column& x) {
    EXPECT_TRUE(near(a * corner(read(x), 3, 1), corner(b, 3, 1)));
    EXPECT_EQ(read(x)(4, 0), b(4, 0));
  };
  const Column x = column(corner(b, 5, 1)), y = column(corner(b, 5, 1)), t = room(7);
  EXPECT_EQ(called<SerialGesv<Gesv::Default>>(matrix(a), x, y, matrix({9, 20})), 0);
  expect_solution(x);
  const Matrix factors = matrix(a);
  EXPECT_EQ(called<SerialQR<Any>>(factors, t, room(1)), 0);
  EXPECT_EQ((called<SerialApplyQ<Side::Left, Turned, Any>>(factors, t, y, room(1))), 0);
  EXPECT_EQ((called<SerialTrsv<Uplo::Upper, Plain, Diag::NonUnit, Any>>(1, factors, y)), 0);
  expect_solution(y);
}

TEST_F(CompatDense, EntrywiseHelpers) {
  const Dense a = random(3, 4), b = random(3, 4), factors = random(3, 1);
  const Matrix A = matrix(a), turned = matrix({4, 3}), Y = matrix(b), Z = matrix(b);
  EXPECT_EQ((called<TeamVectorCopy<Member, Turned>>(A, turned)), 0);
  EXPECT_EQ(read(turned).entries, a.adjoint().entries);
  EXPECT_EQ(called<SerialCopy<>>(A, turned), 1);
  const Column alpha = room(3), dots = room(3);
  EXPECT_EQ(called<SerialCopy<>>(column(factors), alpha), 0);
  const Dense scaling =
      Dense::of(3, 3, [&](Index i, Index j) { return i == j ? factors(i, 0) : Exact{}; });
  called<TeamAxpy<Member>>(alpha, A, Y);
  EXPECT_TRUE(near(read(Y) - b, scaling * a));
  called<SerialXpay>(alpha, A, Z);
  EXPECT_TRUE(near(read(Z) - a, scaling * b));
  called<SerialDot<Turned>>(turned, matrix(b.adjoint()), dots);
  EXPECT_TRUE(near(read(dots), Dense::of(3, 1, [&](Index i, Index /*one*/) {
                     return (a * b.adjoint())(i, i);
                   })));

  called<SetIdentity<Member, Mode::TeamVector>>(Y);
  called<KokkosBlas::SerialScale>(-2, Y);
  called<SerialAddRadial>(0.5, Y);
  EXPECT_EQ(read(Y).entries,
            Dense::of(3, 4, [](Index i, Index j) { return Exact{i == j ? -2.5 : 0}; }).entries);
  called<KokkosBlas::TeamSet<Member>>(3, dots);
  EXPECT_EQ(read(dots).one_norm(), 9);
}

TEST_F(CompatDense, PivotsAreOffsets) {
  const Dense a = random(2, 3);
  const Matrix A = matrix(a);
  const Kokkos::View<int*> offsets("offsets", 2);
  Kokkos::deep_copy(offsets, 1);
  called<TeamVectorApplyPivot<Member, Side::Right, Direct::Forward>>(offsets, A);
  called<TeamVectorApplyPivot<Member, Side::Left, Direct::Backward>>(1, A);
  EXPECT_EQ(read(A).entries,
            Dense::of(2, 3, [&](Index i, Index j) { return a(1 - i, (j + 1) % 3); }).entries);
  EXPECT_EQ((called<TeamVectorApplyPivot<Member, Side::Left, Direct::Backward>>(2, A)), 1);
}

/// The calls that return nothing.
struct Lettered {
  KOKKOS_FUNCTION static int invoke(const Member& member, const Matrix& A, const Column& x,
                                    const Column& y) {
    KokkosBlas::Experimental::Gemv<Mode::TeamVector, Any>::invoke(member, 't', 1.0, A, x, 0.0, y);
    Kokkos::single(Kokkos::PerTeam(member), [&] {
      KokkosBlas::Experimental::serial_gemv('C', 1.0, A, x, 1.0, y);
      KokkosBlas::serial_axpy(1 / KokkosBlas::serial_nrm2(x), x, x);
    });
    return 0;
  }
};

TEST_F(CompatDense, Products) {
  const Dense a = random(3, 4), v = random(3, 1), w = random(4, 1);
  const Matrix A = matrix(a);
  const Column x = column(v),
               y = column(Dense::of(4, 1, [](Index, Index) { return not_a_number; }));
  called<Lettered>(A, x, y);
  EXPECT_TRUE(near(read(y), Exact{2} * a.adjoint() * v));
  EXPECT_TRUE(near(read(x), Exact{1 + 1 / std::sqrt((v.adjoint() * v)(0, 0).re)} * v));

  const Column z = column(v), W = column(w);
  KokkosBlas::gemv("N", 2, A, W, -1, z);
  KokkosBlas::scal(z, 3, z);
  EXPECT_TRUE(near(read(z), Exact{6} * a * w - Exact{3} * v));
  EXPECT_THROW(KokkosBlas::gemv("T", 1, A, W, 0, z), std::runtime_error);
  EXPECT_THROW(KokkosBlas::gemv("X", 1, A, W, 0, z), std::runtime_error);
  EXPECT_THROW(KokkosBlas::scal(z, 3, W), std::runtime_error);

  const Strided<double***> twice(A.data(),
                                 Kokkos::LayoutStride(2, 0, 3, A.stride(0), 4, A.stride(1)));
  const Dense rows = random(2, 3);
  const Matrix Y = matrix({2, 4});
  EXPECT_EQ((called<TeamVectorGemv<Member, Turned, Any>>(1.0, twice, matrix(rows), 0.0, Y)), 0);
  EXPECT_TRUE(near(read(Y), rows * a));
}

}  // namespace
}  // namespace kernel_tests::compat_solvers
