// pttrf and pttrs, batched and inside a user's kernel, against LAPACK.

#include "tessera/tridiagonal.hpp"

#include "support/dense.hpp"
#include "support/line_suite.hpp"

namespace kernel_tests {
namespace {

struct TridiagonalCase {
  Index count;
  Index n;
  Storage storage{};
  Index bad_place = -1;  ///< In member 1.
  Exact bad_pivot{};
  bool shared = false;  ///< The solves use the first factor for all.
  bool grows = false;   ///< Multipliers exceed 1.

  friend std::ostream& operator<<(std::ostream& out, const TridiagonalCase& what) {
    return out << what.count << " of order " << what.n << ", " << what.storage << ", bad place "
               << what.bad_place;
  }
};

struct TridiagonalCall : TridiagonalCase {
  TridiagonalCall(const Kind& kind, const TridiagonalCase& what)
      : TridiagonalCase(what),
        D(kind.single() ? kind_of<float>() : kind_of<double>(), {count, n, 1}, storage),
        E(kind, {count, std::max<Index>(n - 1, 0), 1}, storage),
        info(kind_of<int>(), {count, 1, 1}),
        B(kind, {count, n, 2}, storage) {
    Random random(count + 101 * n);
    D.for_each([&](const Triple& at) { D.set(at, random.value(D.kind()) + Exact{4}); });
    if (bad_place >= 0) D.set({1, bad_place, 0}, bad_pivot);
    E.fill(random);
    E.for_each([&](const Triple& at) {
      if (!grows || at[1] % 2 == 1) return;
      D.set(at, {1});
      E.set(at, {1.25});
      D.set({at[0], at[1] + 1, 0}, {8});
      if (at[1] > 0) E.set({at[0], at[1] - 1, 0}, {0.25});
    });
    B.fill(random);
    info.fill({-1});
    for (const Array* array : {&D, &E, &info, &B}) array->send();
  }

  Entries matrix(Index p) const {
    Entries a(n);
    for (Index i = 0; i < n; ++i) {
      a.add(i, i, D.sent({p, i, 0}));
      if (i == 0) continue;
      a.add(i, i - 1, E.sent({p, i - 1, 0}).conjugated(uplo == Uplo::upper));
      a.add(i - 1, i, E.sent({p, i - 1, 0}).conjugated(uplo == Uplo::lower));
    }
    return a;
  }

  /// The matrices are so well conditioned that the factors themselves must agree.
  AssertionResult has_lapacks_factor(Index p) const {
    std::vector<double> d(n + 1);
    Dense beside{E.extent(1), 1};
    for (Index i = 0; i < n; ++i) d[i] = static_cast<double>(D.sent({p, i, 0}).re);
    for (Index i = 0; i + 1 < n; ++i) beside(i, 0) = E.sent({p, i, 0});
    LapackArray e(beside);
    LAPACKE_zpttrf_work(static_cast<int>(n), d.data(), e.raw());
    const long double bound = largest_ratio * E.kind().unit_roundoff();
    for (Index i = 0; i < n; ++i) {
      if (!(D.received({p, i, 0}) - Exact{d[i]}).within(bound) ||
          (i + 1 < n && !(E.received({p, i, 0}) - e[i]).within(bound))) {
        return AssertionFailure() << "row " << i << " of member " << p << " is not LAPACK's";
      }
    }
    return AssertionSuccess();
  }

  bool factors = true;
  Uplo uplo = Uplo::lower;
  Array D;
  Array E;
  Array info;
  Array B;
};

template <class T>
struct OneTridiagonal {
  bool factors;
  Uplo uplo;
  bool shared;
  Strided<tessera::detail::real_t<T>**> D;
  Strided<T**> E;
  Strided<T***> B;

  explicit OneTridiagonal(const TridiagonalCall& call)
      : factors(call.factors),
        uplo(call.uplo),
        shared(call.shared),
        D(call.D.matrix<tessera::detail::real_t<T>>()),
        E(call.E.matrix<T>()),
        B(call.B.batch<T>()) {}

  template <class... Member>
  KOKKOS_FUNCTION int operator()(int p, const Member&... member) const {
    const auto d = Kokkos::subview(D, shared && !factors ? 0 : p, Kokkos::ALL);
    const auto e = Kokkos::subview(E, shared && !factors ? 0 : p, Kokkos::ALL);
    if constexpr (sizeof...(Member) == 0) {
      return factors ? tessera::serial::pttrf(d, e)
                     : tessera::serial::pttrs(uplo, d, e, matrix_of(B, p));
    } else {
      return factors ? tessera::team::pttrf(member..., d, e)
                     : tessera::team::pttrs(member..., uplo, d, e, matrix_of(B, p));
    }
  }
};

template <class T, Workers Who>
void tridiagonal_in_kernel(const TridiagonalCall& call) {
  const OneTridiagonal<T> one(call);
  call.factors ? run_in_kernel(Who, one, call.info) : require_status(0, Who, call.count, one);
}

template <class T, class Space>
void batched_tridiagonal(const TridiagonalCall& call) {
  const OneTridiagonal<T> all(call);
  if (call.factors) {
    tessera::batched::pttrf(Space(), all.D, all.E, call.info.vector<int>());
  } else if (call.shared) {
    tessera::batched::pttrs(Space(), call.uplo, call.D.vector<const tessera::detail::real_t<T>>(1),
                            call.E.vector<const T>(1), all.B);
  } else {
    tessera::batched::pttrs(Space(), call.uplo, all.D, all.E, all.B);
  }
}

AssertionResult verify(const Route<TridiagonalCall>& route, const TridiagonalCase& what) {
  TridiagonalCall call(route.kind, what);
  route.run(call);
  call.factors = false;
  for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
    call.B.send();
    call.uplo = uplo;
    route.run(call);
    for (Array* output : {&call.D, &call.E, &call.info, &call.B}) {
      if (auto result = output->receive("an output"); !result) return result;
    }
    for (Index p = 0; p < call.count; ++p) {
      const Index info = p == 1 ? what.bad_place + 1 : 0;
      if (call.info.received({p, 0, 0}).re != info)
        return AssertionFailure() << "info must be " << info;
      if (info != 0) continue;
      if (auto result = call.has_lapacks_factor(p); !result) return result;
      if (auto result = call.matrix(what.shared ? 0 : p).solves(call.B, p); !result) return result;
    }
  }
  return AssertionSuccess();
}

class Tridiagonal : public Suite<Route<TridiagonalCall>, TridiagonalCase> {};

TEST_P(Tridiagonal, EveryOrderAndBatch) {
  for (const Index n : {0, 1, 2, 9, 17, 40}) {
    for (const Index count : {0, 1, 19}) {
      expect_correct({.count = count, .n = n, .storage = any_of(every_storage())});
      expect_correct({.count = count, .n = n, .storage = {left_batch_last}, .shared = n > 2});
    }
  }
}

TEST_P(Tridiagonal, RandomCases) {
  expect_correct_at_random([](Draw& draw) -> TridiagonalCase {
    return {.count = draw.size(35),
            .n = draw.size(35),
            .storage = draw.storage(),
            .shared = draw.one_in(3)};
  });
}

TEST_P(Tridiagonal, EveryStorage) {
  for (const Storage& storage : every_storage())
    expect_correct({.count = 17, .n = 19, .storage = storage});
}

TEST_P(Tridiagonal, AFailedPivotGetsItsInfoAndSparesTheOtherMatrices) {
  for (const Index place : {0, 3, 6}) {
    for (const Exact& pivot : {Exact{0}, Exact{-1}, not_a_number}) {
      expect_correct({.count = 3,
                      .n = 7,
                      .storage = {layout_left, Fit::strided},
                      .bad_place = place,
                      .bad_pivot = pivot});
    }
  }
}

TEST_P(Tridiagonal, LongSystemsAndLargeMultipliers) {
  expect_to_reach({"tridiagonal::factor", "tridiagonal::segments", "batched::pttrs"});
  expect_correct({.count = 1, .n = 4611});
  expect_correct({.count = 9, .n = 1100, .storage = {layout_left}});
  expect_correct({.count = 150, .n = 20, .storage = {layout_left}, .grows = true});
}

TEST_P(Tridiagonal, OneFactorForManyLongLines) {
  expect_to_reach({"tridiagonal::spike_as_lines"});
  for (const Order& order : {layout_right, layout_left}) {
    expect_correct({.count = 9, .n = 301, .storage = {order}, .shared = true});
    expect_correct({.count = 3, .n = 60, .storage = {order}, .shared = true, .grows = true});
  }
}

TEST_P(Tridiagonal, LongFactorsInOverlappingPartitions) {
  expect_to_reach({"band::overlapped"});
  expect_correct({.count = 2, .n = 16'400});
  expect_correct({.count = 2, .n = 16'400, .bad_place = 9000, .bad_pivot = Exact{-1}});
}

/// What a CPU with many threads does for a few systems.
[[maybe_unused]] void tridiagonal_in_segments(const TridiagonalCall& call) {
  namespace detail = tessera::detail;
  const OneTridiagonal<double> all(call);
  if (call.factors || call.n == 0) return batched_tridiagonal<double, Exec>(call);
  detail::PttrsProblem<double> problem{call.uplo,
                                       {detail::batch_ref(all.D).all_const()},
                                       {detail::batch_ref(all.E).all_const()},
                                       {detail::batch_ref(all.B)}};
  if (call.shared) problem.d.batch_stride = problem.e.batch_stride = 0;
  detail::kernel::CpuTridiagonal::in_segments(Kokkos::DefaultHostExecutionSpace(), problem);
}

const Route<TridiagonalCall> tridiagonal_routes[] = {
    {kind_of<double>(), "batched", batched_tridiagonal<double, Exec>},
    {kind_of<ComplexFloat>(), "batched", batched_tridiagonal<ComplexFloat, Exec>},
    {kind_of<ComplexFloat>(), "serial", tridiagonal_in_kernel<ComplexFloat, Workers::serial>},
    {kind_of<ComplexFloat>(), "team", tridiagonal_in_kernel<ComplexFloat, Workers::team>},
    TESSERA_WITH_EMULATOR(
        {kind_of<double>(), "segments", tridiagonal_in_segments},
        {kind_of<ComplexDouble>(), "emulated", batched_tridiagonal<ComplexDouble, EmulatedGpu>}, )
        TESSERA_MORE_SCALARS(
            {kind_of<float>(), "batched", batched_tridiagonal<float, Exec>},
            {kind_of<ComplexDouble>(), "batched", batched_tridiagonal<ComplexDouble, Exec>},
            {kind_of<double>(), "serial", tridiagonal_in_kernel<double, Workers::serial>},
            TESSERA_WITH_EMULATOR(
                {kind_of<float>(), "emulated", batched_tridiagonal<float, EmulatedGpu>}))};

TESSERA_RUN_SUITE(All, Tridiagonal, tridiagonal_routes);

using TridiagonalArguments = Operands;

TEST_F(TridiagonalArguments, ExtentsMustFitAndOutputsLieApart) {
  namespace batched = tessera::batched;
  const auto D = matrix(2, 4);
  const auto E = matrix(2, 3);
  EXPECT_TRUE(refused([&] { batched::pttrf(Exec(), D, matrix(2, 2), vector<int>(2)); },
                      {"pttrf", "needs 3 but has 2"}));
  EXPECT_TRUE(refused([&] { batched::pttrf(Exec(), D, D, vector<int>(2)); }, {"D overlaps E"}));
  EXPECT_TRUE(refused([&] { batched::pttrs(Exec(), Uplo::lower, D, E, matrix(3, 4)); },
                      {"extent 2", "B has 3"}));
  EXPECT_TRUE(refused([&] { batched::pttrs(Exec(), Uplo::lower, D, E, matrix(2, 5)); },
                      {"order 4", "5 rows"}));
}

}  // namespace
}  // namespace kernel_tests
