// bttrf and bttrs, by the residuals of their solutions in long double.

#include "support/line_suite.hpp"
#include "tessera/block_tridiagonal.hpp"

namespace kernel_tests {
namespace {

struct ChainCase {
  Index count;
  Index n;
  Index size;
  Storage storage{};
  Index sides = 1;
  bool shared = false;
  Index zero_column = -1;  ///< Of member 1.

  friend std::ostream& operator<<(std::ostream& out, const ChainCase& what) {
    return out << what.count << " of " << what.n << " blocks of " << what.size << ", "
               << what.storage << ", " << what.sides << " sides" << (what.shared ? ", shared" : "");
  }
};

/// Blocks lie one below another. The large entries of the diagonal ones need row swaps.
struct ChainCall : ChainCase {
  ChainCall(const Kind& kind, const ChainCase& what)
      : ChainCase(what),
        L(kind, {count, std::max<Index>(n - 1, 0) * size, size}, storage),
        D(kind, {count, n * size, size}, storage),
        U(kind, {count, L.extent(1), size}, storage),
        B(kind, {count, n * size, sides}, storage),
        pivots(kind_of<int>(), {count, n * size, 1}, storage),
        info(kind_of<int>(), {count, 1, 1}),
        matrices(count, Entries(n * size)) {
    Random random(n + 101 * size);
    const auto fill = [&](Array& blocks, Index down, Index right) {
      blocks.for_each([&](const Triple& at) {
        const auto [p, row, col] = at;
        const Index j = row / size * size + col + right;
        const bool is_large = down == right && (row + p) % size == col;
        blocks.set(at, p == 1 && j == zero_column
                           ? Exact{}
                           : random.value(kind) + Exact{is_large ? 5.0L * size : 0});
        matrices[p].add(row + down, j, blocks.sent(at));
      });
    };
    fill(L, size, 0);
    fill(D, 0, 0);
    fill(U, 0, size);
    B.fill(random);
    pivots.fill({-1});
    info.fill({-1});
    for (const Array* array : {&L, &D, &U, &B, &pivots, &info}) array->send();
  }

  template <class T>
  Strided<T****> blocks(const Array& array) const {
    const Index length = &array == &L || &array == &U ? std::max<Index>(n - 1, 0) : n;
    return Strided<T****>(
        array.data<T>(),
        Kokkos::LayoutStride(count, array.stride(0), length, size * array.stride(1), size,
                             array.stride(1), array.extent(2), array.stride(2)));
  }

  Array L;
  Array D;
  Array U;
  Array B;
  Array pivots;
  Array info;
  std::vector<Entries> matrices;
};

template <class T>
struct OneChain {
  explicit OneChain(const ChainCall& call)
      : shared(call.shared),
        L(call.blocks<T>(call.L)),
        D(call.blocks<T>(call.D)),
        U(call.blocks<T>(call.U)),
        B(call.blocks<T>(call.B)),
        pivots(call.pivots.data<int>(), call.blocks<int>(call.pivots).layout()) {}

  KOKKOS_FUNCTION static auto own(const Strided<T****>& blocks, int p) {
    return Kokkos::subview(blocks, p, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL);
  }
  KOKKOS_FUNCTION auto own_pivots(int p) const {
    return Kokkos::subview(pivots, p, Kokkos::ALL, Kokkos::ALL, 0);
  }

  template <class... Member>
  KOKKOS_FUNCTION int operator()(int p, const Member&... member) const {
    const int q = shared && !factors ? 0 : p;
    if constexpr (sizeof...(Member) == 0) {
      return factors ? tessera::serial::bttrf(own(L, q), own(D, q), own(U, q), own_pivots(q))
                     : tessera::serial::bttrs(own(L, q), own(D, q), own(U, q), own_pivots(q),
                                              own(B, p));
    } else {
      return factors
                 ? tessera::team::bttrf(member..., own(L, q), own(D, q), own(U, q), own_pivots(q))
                 : tessera::team::bttrs(member..., own(L, q), own(D, q), own(U, q), own_pivots(q),
                                        own(B, p));
    }
  }

  bool factors = true;
  bool shared;
  Strided<T****> L;
  Strided<T****> D;
  Strided<T****> U;
  Strided<T****> B;
  Strided<int****> pivots;
};

template <class T, class Space>
void batched_chains(const ChainCall& call) {
  const OneChain<T> all(call);
  const Strided<int***> pivots(
      call.pivots.data<int>(),
      Kokkos::LayoutStride(call.count, all.pivots.stride(0), call.n, all.pivots.stride(1),
                           call.size, all.pivots.stride(2)));
  tessera::batched::bttrf(Space(), all.L, all.D, all.U, pivots, call.info.vector<int>());
  if (call.shared && call.count > 0) {
    tessera::batched::bttrs(Space(), all.own(all.L, 0), all.own(all.D, 0), all.own(all.U, 0),
                            all.own_pivots(0), all.B);
  } else {
    tessera::batched::bttrs(Space(), all.L, all.D, all.U, pivots, all.B);
  }
}

template <class T, Workers Who>
void chains_in_kernel(const ChainCall& call) {
  OneChain<T> one(call);
  run_in_kernel(Who, one, call.info);
  one.factors = false;
  require_status(0, Who, call.count, one);
}

AssertionResult verify(const Route<ChainCall>& route, const ChainCase& what) {
  ChainCall call(route.kind, what);
  route.run(call);
  if (auto result = call.L.untouched("L"); !result) return result;
  if (auto result = receive_all(call.D, call.U, call.B, call.pivots, call.info); !result)
    return result;
  for (Index p = 0; p < call.count; ++p) {
    const Index info = p == 1 ? what.zero_column + 1 : 0;
    if (call.info.received({p, 0, 0}).re != info)
      return AssertionFailure() << "info must be " << info;
    if (info != 0) continue;
    if (auto result = call.matrices[what.shared ? 0 : p].solves(call.B, p); !result) return result;
  }
  return AssertionSuccess();
}

class Chains : public Suite<Route<ChainCall>, ChainCase> {};

TEST_P(Chains, EveryLengthAndSmallBlockSize) {
  for (const Index size : {1, 2, 3, 4, 5, 9}) {
    for (const Index n : {0, 1, 2, 5}) expect_correct({11, n, size, any_of(every_storage())});
  }
  expect_correct({0, 3, 2});
  expect_correct({70, 3, 2, {layout_left}});
}

TEST_P(Chains, LargeBlocks) {
  expect_to_reach({"block_tridiagonal::staged", "block_tridiagonal::in_place"});
  for (const Index size : {16, 35, 70}) expect_correct({2, 3, size, any_of(every_storage())});
  expect_correct({2, 2, 128});
}

TEST_P(Chains, RandomCases) {
  expect_correct_at_random([](Draw& draw) -> ChainCase {
    return {draw.size(12),  draw.size(4), 1 + draw.below(7),
            draw.storage(), draw.size(6), draw.one_in(3)};
  });
}

TEST_P(Chains, ASingularMemberGetsItsRowAndSparesTheOthers) {
  expect_to_reach({"block_tridiagonal::staged"});
  for (const Index column : {0, 4, 11})
    expect_correct({.count = 3, .n = 4, .size = 3, .zero_column = column});
}

const Route<ChainCall> chain_routes[] = {
    {kind_of<double>(), "batched", batched_chains<double, Exec>},
    {kind_of<ComplexFloat>(), "batched", batched_chains<ComplexFloat, Exec>},
    {kind_of<double>(), "serial", chains_in_kernel<double, Workers::serial>},
    {kind_of<double>(), "team", chains_in_kernel<double, Workers::team>},
    TESSERA_WITH_EMULATOR({kind_of<double>(), "emulated", batched_chains<double, EmulatedGpu>}, )
        TESSERA_MORE_SCALARS(
            {kind_of<float>(), "batched", batched_chains<float, Exec>},
            {kind_of<ComplexDouble>(), "batched", batched_chains<ComplexDouble, Exec>})};

TESSERA_RUN_SUITE(All, Chains, chain_routes);

TEST(ChainArguments, NameWhatIsWrong) {
  using Blocks = Kokkos::View<double****>;
  const Blocks L("L", 2, 3, 2, 2), D("D", 2, 4, 2, 2), U("U", 2, 3, 2, 2), few("few", 2, 2, 2, 2),
      wide("wide", 2, 4, 2, 3);
  const Kokkos::View<int***> pivots("pivots", 2, 4, 2), narrow("narrow", 2, 4, 1);
  const Kokkos::View<int*> info("info", 2);
  const auto factor = [&](const Blocks& l, const Blocks& d, const Blocks& u, const auto& swaps) {
    return [=] { tessera::batched::bttrf(Exec(), l, d, u, swaps, info); };
  };
  EXPECT_TRUE(rejects(factor(few, D, U, pivots), {"bttrf", "L has 2 of 2x2", "needs 3"}));
  EXPECT_TRUE(rejects(factor(L, wide, U, pivots), {"2x3", "square"}));
  EXPECT_TRUE(rejects(factor(L, D, wide, pivots), {"U has 4 of 2x3"}));
  EXPECT_TRUE(rejects(factor(L, D, U, narrow), {"pivots has 4 of 1x1"}));
  EXPECT_TRUE(rejects(factor(L, D, L, pivots), {"U overlaps L"}));
  EXPECT_TRUE(rejects([&] { tessera::batched::bttrs(Exec(), L, D, U, pivots, few); },
                      {"bttrs", "B has 2"}));
}

}  // namespace
}  // namespace kernel_tests
