// gtsv, plain and periodic, by its residuals in long double.

#include "support/line_suite.hpp"
#include "tessera/tridiagonal.hpp"

namespace kernel_tests {
namespace {

enum class Tridiagonals {
  dominant,
  by_columns,  ///< Columns dominate, and rows do not.
  laplacian,   ///< Dominant with nothing to spare, but in its first row.
  general,
  zero_diagonal,
  mixed,  ///< Every third member is general.
};

struct GtsvCase {
  Index count;
  Index n;
  bool periodic = false;
  Tridiagonals matrices = Tridiagonals::dominant;
  Storage storage{};
  Storage side_storage = storage;
  Index sides = 1;
  bool shared = false;
  long double scale = 1;

  friend std::ostream& operator<<(std::ostream& out, const GtsvCase& what) {
    return out << what.count << " of order " << what.n << (what.periodic ? ", periodic" : "")
               << ", matrices " << static_cast<int>(what.matrices) << ", " << what.storage << ", "
               << what.sides << " sides " << what.side_storage << (what.shared ? ", shared" : "");
  }
};

struct GtsvCall : GtsvCase {
  GtsvCall(const Kind& kind, const GtsvCase& what)
      : GtsvCase(what),
        DL(kind, {count, periodic ? n : std::max<Index>(n - 1, 0), 1}, storage),
        D(kind, {count, n, 1}, storage),
        DU(kind, {count, DL.extent(1), 1}, storage),
        B(kind, {count, n, sides}, side_storage),
        info(kind_of<int>(), {count, 1, 1}) {
    Random random(count + 101 * n);
    D.for_each([&](const Triple& at) {
      using enum Tridiagonals;
      Exact entries[] = {random.value(kind), random.value(kind), random.value(kind)};
      auto& [lower, main, upper] = entries;
      if (matrices == dominant || (matrices == mixed && at[0] % 3 != 1)) main = main + Exact{4};
      if (matrices == zero_diagonal) main = {};
      if (matrices == laplacian) main = {at[1] == 0 ? 3.0L : 2.0L}, lower = upper = {-1};
      if (matrices == by_columns) {
        const auto weight = [&](Index column) { return column % n % 2 == 0 ? 8.0L : 1.0L; };
        lower = Exact{weight(at[1])} * lower;
        main = Exact{weight(at[1])} * (main + Exact{4});
        upper = Exact{weight(at[1] + 1)} * upper;
      }
      D.set(at, Exact{scale} * main);
      if (at[1] == DL.extent(1)) return;
      DL.set(at, Exact{scale} * lower);
      DU.set(at, Exact{scale} * upper);
    });
    B.for_each([&](const Triple& at) { B.set(at, Exact{scale} * random.value(kind)); });
    info.fill({-1});
  }

  Entries matrix(Index p) const {
    Entries a(n);
    for (Index i = 0; i < n; ++i) a.add(i, i, D.sent({p, i, 0}));
    for (Index i = 0; i < DL.extent(1); ++i) {
      a.add((i + 1) % n, i, DL.sent({p, i, 0}));
      a.add(i, (i + 1) % n, DU.sent({p, i, 0}));
    }
    return a;
  }

  /// Only member `singular` may fail.
  AssertionResult check(const Route<GtsvCall>& route, Index singular = -1) {
    for (const Array* array : {&DL, &D, &DU, &B, &info}) array->send();
    route.run(*this);
    for (Array* input : {&DL, &D, &DU}) {
      if (auto result = input->untouched("a diagonal"); !result) return result;
    }
    if (auto result = receive_all(B, info); !result) return result;
    for (Index p = 0; p < count; ++p) {
      const long double status = info.received({p, 0, 0}).re;
      if (p == singular ? status < 1 || status > n : status != 0)
        return AssertionFailure() << "member " << p << " has info " << status;
      if (p != singular) {
        if (auto result = matrix(shared ? 0 : p).solves(B, p); !result) return result;
      } else if (sides > 0 && !std::isnan(B.received({p, n - 1, sides - 1}).re)) {
        return AssertionFailure() << "the singular member's solution is not NaN";
      }
    }
    return AssertionSuccess();
  }

  Array DL;
  Array D;
  Array DU;
  Array B;
  Array info;
};

template <class T, class Space>
void batched_gtsv(const GtsvCall& call) {
  const auto solve = [&](const auto& diagonal) {
    tessera::batched::gtsv(Space(), diagonal(call.DL), diagonal(call.D), diagonal(call.DU),
                           call.B.batch<T>(), call.info.vector<int>(), {.periodic = call.periodic});
  };
  call.shared ? solve([](const Array& array) { return array.vector<const T>(1); })
              : solve([](const Array& array) { return array.matrix<const T>(); });
}

template <class T>
struct OneGtsv {
  bool periodic;
  bool shared;
  Strided<T**> diagonals[3];
  Strided<T***> B;

  template <class... Member>
  KOKKOS_FUNCTION int operator()(int p, const Member&... member) const {
    const auto own = [&](int k) {
      return Kokkos::subview(diagonals[k], shared ? 0 : p, Kokkos::ALL);
    };
    if constexpr (sizeof...(Member) == 0) {
      return tessera::serial::gtsv(own(0), own(1), own(2), matrix_of(B, p), {.periodic = periodic});
    } else {
      return tessera::team::gtsv(member..., own(0), own(1), own(2), matrix_of(B, p),
                                 {.periodic = periodic});
    }
  }
};

template <class T, Workers Who>
void gtsv_in_kernel(const GtsvCall& call) {
  run_in_kernel(Who,
                OneGtsv<T>{call.periodic,
                           call.shared,
                           {call.DL.matrix<T>(), call.D.matrix<T>(), call.DU.matrix<T>()},
                           call.B.batch<T>()},
                call.info);
}

AssertionResult verify(const Route<GtsvCall>& route, const GtsvCase& what) {
  return GtsvCall(route.kind, what).check(route);
}

class Gtsv : public Suite<Route<GtsvCall>, GtsvCase> {};

TEST_P(Gtsv, EveryOrderAndBatch) {
  for (const bool periodic : {false, true}) {
    for (const Index n : {0, 1, 2, 3, 4, 8, 9, 16, 17, 33, 70}) {
      for (const Index count : {0, 1, 19})
        expect_correct({count, n, periodic, Tridiagonals::dominant, any_of(every_storage())});
    }
    expect_correct({150, 5, periodic, Tridiagonals::mixed, {layout_left}});
  }
}

TEST_P(Gtsv, EveryStorage) {
  for (const Storage& storage : every_storage())
    expect_correct(
        {17, 19, any_of(std::array{false, true}), Tridiagonals::mixed, storage, storage, 2});
}

TEST_P(Gtsv, RandomCases) {
  expect_correct_at_random([](Draw& draw) -> GtsvCase {
    using enum Tridiagonals;
    return {draw.size(35),  draw.size(50),
            draw.one_in(2), draw.one_of({dominant, by_columns, laplacian, general, mixed}),
            draw.storage(), draw.storage(),
            draw.size(3),   draw.one_in(4)};
  });
}

TEST_P(Gtsv, ZeroDiagonalsNeedPivoting) {
  expect_to_reach({"tridiagonal::segments"});
  for (const Index n : {2, 4, 12, 40}) expect_correct({9, n, false, Tridiagonals::zero_diagonal});
  for (const Index n : {1, 2, 3, 13, 40}) expect_correct({9, n, true, Tridiagonals::zero_diagonal});
}

TEST_P(Gtsv, LongSystems) {
  expect_to_reach({"tridiagonal::segments", "batched::gtsv"});
  using enum Tridiagonals;
  for (const bool periodic : {false, true}) {
    for (const Tridiagonals matrices : {dominant, laplacian, general})
      expect_correct({1, 4611, periodic, matrices});
    expect_correct({9, 1100, periodic, mixed, {layout_left}});
    expect_correct({5, 600, periodic, by_columns, {layout_left}, {}, 2});
  }
}

TEST_P(Gtsv, EntriesNearEitherEndOfTheRange) {
  const int exponent = GetParam().kind.single() ? 110 : 1000;
  for (const bool periodic : {false, true}) {
    for (const int sign : {-1, 1})
      expect_correct(
          {.count = 9, .n = 21, .periodic = periodic, .scale = std::ldexp(1.0L, sign * exponent)});
  }
}

TEST_P(Gtsv, ASingularMemberGetsItsInfoAndSparesTheOthers) {
  for (const Index n : {1, 2, 21}) {
    for (const bool periodic : {false, true}) {
      for (const Exact& bad : {Exact{}, not_a_number}) {
        GtsvCall call(GetParam().kind, {.count = 9, .n = n, .periodic = periodic, .sides = n % 3});
        const Index column = n / 2;
        call.D.set({4, column, 0}, bad);
        if (column < call.DL.extent(1)) call.DL.set({4, column, 0}, {});
        if (n > 1 || periodic) call.DU.set({4, (column + n - 1) % n, 0}, {});
        EXPECT_TRUE(call.check(GetParam(), 4)) << call;
        if (!periodic) {
          EXPECT_EQ(call.info.received({4, 0, 0}).re, column + 1);
        }
      }
    }
  }
}

TEST_P(Gtsv, InsulatedEndsAreSingularAsInLapack) {
  for (const Index n : {2, 7, 60, 100, 128}) {
    GtsvCall call(GetParam().kind,
                  {.count = 9, .n = n, .matrices = Tridiagonals::laplacian, .scale = 49});
    for (const Index end : {Index{0}, n - 1}) call.D.set({4, end, 0}, {49});
    EXPECT_TRUE(call.check(GetParam(), 4)) << call;
    EXPECT_EQ(call.info.received({4, 0, 0}).re, n);
  }
}

template <class T>
constexpr auto batched_gtsv_route =
    [] { return Route<GtsvCall>{kind_of<T>(), "batched", batched_gtsv<T, Exec>}; };

const Route<GtsvCall> gtsv_routes[] = {
    batched_gtsv_route<double>(),
    batched_gtsv_route<ComplexFloat>(),
    {kind_of<double>(), "serial", gtsv_in_kernel<double, Workers::serial>},
    {kind_of<double>(), "team", gtsv_in_kernel<double, Workers::team>},
    TESSERA_WITH_EMULATOR({kind_of<double>(), "emulated", batched_gtsv<double, EmulatedGpu>}, )
        TESSERA_MORE_SCALARS(
            batched_gtsv_route<float>(), batched_gtsv_route<ComplexDouble>(),
            TESSERA_WITH_EMULATOR(
                {kind_of<float>(), "emulated", batched_gtsv<float, EmulatedGpu>},
                {kind_of<ComplexDouble>(), "emulated", batched_gtsv<ComplexDouble, EmulatedGpu>}))};

TESSERA_RUN_SUITE(All, Gtsv, gtsv_routes);

using GtsvArguments = Operands;

TEST_F(GtsvArguments, ExtentsMustFitAndOutputsLieApart) {
  const auto D = matrix(2, 4);
  const auto E = matrix(2, 3);
  const auto info = vector<int>(2);
  const auto gtsv = [&](const auto& B, bool periodic) {
    return [=] { tessera::batched::gtsv(Exec(), E, D, E, B, info, {.periodic = periodic}); };
  };
  EXPECT_TRUE(refused(gtsv(matrix(2, 4), true),
                      {"gtsv", "has 3 entries", "periodic matrix of order 4 needs 4"}));
  EXPECT_TRUE(refused(gtsv(matrix(2, 5), false), {"order 4", "5 rows"}));
  EXPECT_TRUE(refused(gtsv(matrix(3, 4), false), {"extent 2", "B has 3"}));
  EXPECT_TRUE(refused(gtsv(D, false), {"B overlaps D"}));
  require_status(-1, Workers::team, 2, OneGtsv<double>{true, false, {E, D, D}, batch(2, 4, 1)});
  require_status(-4, Workers::serial, 2, OneGtsv<double>{false, false, {E, D, E}, batch(2, 3, 1)});
  EXPECT_TRUE(nothing_written());
}

}  // namespace
}  // namespace kernel_tests
