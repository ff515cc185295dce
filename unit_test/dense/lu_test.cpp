// The LU routines, batched and inside a user's kernel, against LAPACK.

#include "support/lu_call.hpp"
#include "support/suite.hpp"

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
#include "support/emulator.hpp"
#endif

namespace kernel_tests {
namespace {

using tessera::Direction;

struct LuSubject {
  Kind kind;
  bool batched;
  void (*run)(const LuCall&, bool batched, bool factors, Op);

  friend std::ostream& operator<<(std::ostream& out, const LuSubject& subject) {
    return out << subject.kind.name << (subject.batched ? "_batched" : "_serial");
  }
};

template <class T>
void run_lu(const LuCall& call, bool batched, bool factors, Op op) {
  const auto A = call.A.batch<T>();
  const auto pivots = call.pivots.matrix<int>();
  const auto B = call.B.batch<T>();
  const auto info = call.info.vector<int>();
  const OneLu<T> one{factors, op, call.kl, call.ku, call.m, A, pivots, B};
  if (!batched) {
    factors ? run_in_kernel(Workers::serial, one, call.info)
            : require_status(0, Workers::serial, call.count, one);
  } else if (call.banded()) {
    factors ? tessera::batched::gbtrf(Exec(), call.kl, call.ku, A, pivots, info, call.m)
            : tessera::batched::gbtrs(Exec(), op, call.kl, call.ku, A, pivots, B);
  } else {
    factors ? tessera::batched::getrf(Exec(), A, pivots, info)
            : tessera::batched::getrs(Exec(), op, A, pivots, B);
  }
}

AssertionResult check_solves(const LuSubject& subject, LuCall& call) {
  for (const Op op : every_op) {
    call.B.send();
    subject.run(call, subject.batched, false, op);
    if (auto result = call.B.receive("B"); !result) return result;
    for (Index p = 0; p < call.count; ++p) {
      if (auto result = solves(call.matrices[p].under(op), call.B, p); !result)
        return result << ", op " << name_of(op);
    }
  }
  return AssertionSuccess();
}

AssertionResult verify(const LuSubject& subject, const LuCase& what) {
  LuCall call(subject.kind, what);
  subject.run(call, subject.batched, true, Op::none);
  for (Array* output : {&call.A, &call.pivots, &call.info}) {
    if (auto result = output->receive("an output"); !result) return result;
  }
  const std::vector<int> infos = call.factor_with_lapack();
  for (Index p = 0; p < call.count; ++p) {
    if (call.info.received({p, 0, 0}).re != infos[p])
      return AssertionFailure() << "LAPACK's info is " << infos[p];
    // In single precision a near tie may go the other way.
    for (Index j = 0; j < call.steps() && !subject.kind.single(); ++j) {
      if (call.pivots.received({p, j, 0}) != call.pivots.sent({p, j, 0})) {
        return AssertionFailure() << "pivot " << j << " is not LAPACK's";
      }
    }
    if (const long double ratio = call.factor_ratio(p); !(ratio < largest_ratio)) {
      return AssertionFailure() << "the factor's residual ratio is " << ratio;
    }
  }
  if (what.m != what.n || what.zero_column >= 0) return AssertionSuccess();
  if (auto result = check_solves(subject, call); !result) return result;
  call.A.send();
  call.pivots.send();
  return check_solves(subject, call) << ", with LAPACK's factors";
}

/// Enough for the SIMD lanes of all a CPU's threads, and a few more.
Index lane_filling_count() {
  return 8 * Index{Kokkos::DefaultHostExecutionSpace().concurrency()} + 3;
}

class Lu : public Suite<LuSubject, LuCase> {};

TEST_P(Lu, DenseMatricesOfEveryShape) {
  for (const Index m : {0, 1, 2, 7, 20}) {
    for (const Index n : {0, 1, 2, 7, 20})
      expect_correct({.m = m, .n = n, .storage = any_of(every_storage())});
  }
}

TEST_P(Lu, BandsFromDiagonalToWiderThanTheMatrix) {
  for (const int kl : {0, 1, 3, 12}) {
    for (const int ku : {0, 2, 12}) {
      for (const auto& [m, n] : {std::pair(0, 0), {1, 1}, {11, 11}, {6, 11}, {11, 6}}) {
        expect_correct({.m = m, .n = n, .kl = kl, .ku = ku, .storage = any_of(every_storage())});
      }
    }
  }
}

TEST_P(Lu, MatricesLargeEnoughForATeam) {
  for (const Order& order : {layout_right, layout_left}) {
    for (const int kl : {no_band, 30}) {
      expect_correct({.m = 40, .n = 40, .kl = kl, .ku = 9, .storage = {order}});
      expect_correct({.m = 45, .n = 36, .kl = kl, .ku = 9, .storage = {order}, .zero_column = 7});
    }
  }
}

TEST_P(Lu, BandsThatPassThroughAGpusRingSeveralTimes) {
  expect_to_reach({"band_lu::ring"});
  for (const auto& [kl, ku] : {std::pair(1, 1), {5, 2}, {2, 9}, {17, 18}}) {
    for (const Order& order : {layout_right, layout_left})
      expect_correct({.m = 59, .n = 59, .kl = kl, .ku = ku, .storage = {order}, .count = 5});
  }
}

// A CPU copies several groups of these, or solves in their runs of memory.
TEST_P(Lu, RowMajorBandsAloneAndInBatches) {
  for (const Index count : {1, 2, 11})
    expect_correct({.m = 37, .n = 37, .kl = 6, .ku = 3, .storage = {layout_right}, .count = count});
}

TEST_P(Lu, InterleavedBandsInBatchesThatLeaveRemainders) {
  for (const int kl : {1, 5, 10}) {
    expect_correct({.m = 23,
                    .n = 23,
                    .kl = kl,
                    .ku = 2,
                    .storage = {layout_left},
                    .zero_column = kl == 5 ? 3 : -1,
                    .count = 75});
  }
}

TEST_P(Lu, NarrowBandsInSimdLanes) {
  for (const auto& [kl, ku] : {std::pair(1, 1), {2, 1}, {2, 2}, {1, 4}, {4, 3}}) {
    for (const Index n : {1, 3, 18}) {
      expect_correct({.m = n,
                      .n = n,
                      .kl = kl,
                      .ku = ku,
                      .storage = any_of(every_storage()),
                      .zero_column = n == 3 ? 1 : -1,
                      .count = lane_filling_count()});
    }
  }
}

TEST_P(Lu, RandomCases) {
  expect_correct_at_random([](Draw& draw) -> LuCase {
    const Index n = draw.size(14);
    return {.m = draw.one_in(4) ? draw.size(14) : n,
            .n = n,
            .kl = draw.one_in(3) ? no_band : static_cast<int>(draw.size(5)),
            .ku = static_cast<int>(draw.size(5)),
            .storage = draw.storage(),
            .count = draw.size(8)};
  });
}

TEST_P(Lu, ASingularMatrixGetsItsInfo) {
  for (const int kl : {no_band, 2}) {
    for (const Index column : {0, 4, 8})
      expect_correct({.m = 9, .n = 9, .kl = kl, .ku = 1, .zero_column = column});
  }
}

/// The identity, and a NaN in member 1: it reaches the pivot of its row or column, whichever is
/// later.
TEST_P(Lu, ANanGetsTheInfoOfThePivotThatItReaches) {
  const auto info_with = [&](const LuCase& what, Index row, Index col, const Exact& nan) {
    LuCall call(GetParam().kind, what);
    for (Index p = 0; p < call.count; ++p) {
      call.matrices[p].for_each([&](Index i, Index j) {
        if (call.in_matrix(i, j)) call.A.set({p, call.stored_row(i, j), j}, {i == j ? 1.0L : 0});
      });
    }
    call.A.set({1, call.stored_row(row, col), col}, nan);
    call.A.send();
    GetParam().run(call, GetParam().batched, true, Op::none);
    EXPECT_TRUE(call.info.receive("info"));
    EXPECT_EQ(call.info.received({0, 0, 0}).re + call.info.received({2, 0, 0}).re, 0);
    return call.info.received({1, 0, 0}).re;
  };
  const Exact nan = GetParam().kind.complex ? Exact{1, not_a_number.re} : not_a_number;
  for (const int kl : {no_band, 2}) {
    for (const auto& [row, col] : {std::pair(0, 0), {4, 4}, {3, 1}, {1, 3}})
      EXPECT_EQ(info_with({.m = 5, .n = 5, .kl = kl, .ku = 2}, row, col, nan),
                std::max(row, col) + 1);
  }
  // These reach no pivot, and count at the step that meets them.
  EXPECT_EQ(info_with({.m = 5, .n = 2}, 4, 1, nan), 2);
  EXPECT_EQ(info_with({.m = 2, .n = 5}, 0, 4, nan), 1);
  EXPECT_EQ(info_with({.m = 5, .n = 5, .kl = 0, .ku = 2}, 1, 3, nan), 2);
  EXPECT_EQ(info_with({.m = 5, .n = 5, .kl = 2, .ku = 0}, 3, 2, nan), 3);
}

TEST_P(Lu, MoreMatricesThanATeamHasThreads) {
  expect_correct({.m = 4, .n = 4, .kl = 1, .ku = 1, .storage = {layout_left}, .count = 131});
}

template <class... T>
std::vector<LuSubject> lu_subjects() {
  return {{kind_of<T>(), true, run_lu<T>}..., {kind_of<T>(), false, run_lu<T>}...};
}

TESSERA_RUN_SUITE(
    All, Lu, (lu_subjects<double, ComplexFloat TESSERA_MORE_SCALARS(, float, ComplexDouble)>()));

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
/// A GPU's band kernels.
void run_emulated_lu(const LuCall& call, bool batched, bool factors, Op op) {
  if (!call.banded()) return run_lu<double>(call, batched, factors, op);
  const auto A = call.A.batch<double>();
  const auto pivots = call.pivots.matrix<int>();
  factors ? tessera::batched::gbtrf(EmulatedGpu{}, call.kl, call.ku, A, pivots,
                                    call.info.vector<int>(), call.m)
          : tessera::batched::gbtrs(EmulatedGpu{}, op, call.kl, call.ku, A, pivots,
                                    call.B.batch<double>());
}

TESSERA_RUN_SUITE(Emulated, Lu,
                  (std::vector<LuSubject>{{kind_of<double>(), true, run_emulated_lu}}));

using SomeGpu = EmulatedGpu;
#else
using SomeGpu = Exec;
#endif

struct OneGbsv {
  int kl;
  int ku;
  bool in_two_calls;
  Strided<double***> A;
  Strided<int**> pivots;
  Strided<double***> B;

  template <class... Member>
  KOKKOS_FUNCTION int operator()(int p, const Member&... member) const {
    namespace team = tessera::team;
    const auto a = matrix_of(A, p);
    const auto b = matrix_of(B, p);
    const auto swaps = Kokkos::subview(pivots, p, Kokkos::ALL);
    if constexpr (sizeof...(Member) == 0) {
      return tessera::serial::gbsv(kl, ku, a, swaps, b);
    } else {
      if (!in_two_calls) return team::gbsv(member..., kl, ku, a, swaps, b);
      const int info = team::gbtrf(member..., kl, ku, a, swaps);
      return info != 0 ? info : team::gbtrs(member..., Op::none, kl, ku, a, swaps, b);
    }
  }
};

TEST(Gbsv, FactorsAndSolvesAllButASingularMember) {
  for (const auto& [kl, ku] : {std::pair(1, 1), {2, 1}, {3, 4}, {0, 2}, {30, 9}}) {
    for (int form = 0; form < 5; ++form) {
      const Index count = form == 0 ? lane_filling_count() : 3;
      LuCall call(kind_of<double>(),
                  {.m = 37, .n = 37, .kl = kl, .ku = ku, .zero_column = 5, .count = count});
      const OneGbsv all{kl,
                        ku,
                        form == 3,
                        call.A.batch<double>(),
                        call.pivots.matrix<int>(),
                        call.B.batch<double>()};
      const auto batched = [&](const auto& exec) {
        tessera::batched::gbsv(exec, kl, ku, all.A, all.pivots, all.B, call.info.vector<int>());
      };
      if (form == 0) {
        batched(Exec());
      } else if (form == 4) {
        batched(SomeGpu());
      } else {
        run_in_kernel(form == 1 ? Workers::serial : Workers::team, all, call.info);
      }
      for (Array* output : {&call.A, &call.pivots, &call.B, &call.info})
        ASSERT_TRUE(output->receive("an output"));
      for (const Index p : {Index{0}, Index{2}, count - 1}) {
        EXPECT_EQ(call.info.received({p, 0, 0}).re, 0);
        EXPECT_LT(call.factor_ratio(p), largest_ratio);
        EXPECT_TRUE(solves(call.matrices[p], call.B, p)) << call << ", form " << form;
      }
      EXPECT_EQ(call.info.received({1, 0, 0}).re, 6);
      EXPECT_EQ(call.B.received({1, 36, 1}), call.B.sent({1, 36, 1}));
    }
  }
}

TEST(LuViews, OneFactorServesABatchAndPivotsFromOneShow) {
  LuCall call(kind_of<double>(), {.m = 6, .n = 6, .kl = 1, .ku = 2});
  call.factor_with_lapack();
  for (Index j = 0; j < 6; ++j) call.pivots.set({1, j, 0}, call.pivots.sent({1, j, 0}) + Exact{1});
  call.A.send();
  call.pivots.send();
  const auto B = call.B.batch<double>();
  tessera::batched::gbtrs(Exec(), Op::none, 1, 2, call.A.matrix<const double>(1),
                          call.pivots.vector<const int>(1), B);
  ASSERT_TRUE(call.B.receive("B"));
  for (Index p = 0; p < 3; ++p) EXPECT_TRUE(solves(call.matrices[0], call.B, p));

  const auto expect_nan_from = [&](const auto& exec) {
    call.B.send();
    tessera::batched::gbtrs(exec, Op::none, 1, 2, call.A.batch<double>(), call.pivots.matrix<int>(),
                            B);
    ASSERT_TRUE(call.B.receive("B"));
    EXPECT_TRUE(std::isnan(call.B.received({1, 5, 1}).re));
    EXPECT_TRUE(solves(call.matrices[2], call.B, 2));
  };
  expect_nan_from(Exec());
  expect_nan_from(SomeGpu());
}

TEST(LuViews, RowSwapsRunInEitherOrder) {
  Array pivots(kind_of<int>(), {2, 1, 1});
  pivots.fill({2});
  pivots.send();
  for (const auto& [direction, expected] :
       {std::pair(Direction::forward, Triple{2, 0, 1}), {Direction::backward, Triple{1, 2, 0}}}) {
    Array A(kind_of<double>(), {2, 3, 2}, {layout_left, Fit::strided});
    A.for_each([&](const Triple& at) { A.set(at, {1.0L * at[1]}); });
    A.send();
    tessera::batched::laswp(Exec(), direction, pivots.vector<int>(), A.batch<double>());
    ASSERT_TRUE(A.receive("A"));
    A.for_each([&](const Triple& at) { EXPECT_EQ(A.received(at).re, expected[at[1]]); });
  }
}

}  // namespace
}  // namespace kernel_tests
