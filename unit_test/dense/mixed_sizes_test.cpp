// Batches of mixed sizes, against loops in long double.

#include "tessera/mixed_sizes.hpp"

#include "support/line_suite.hpp"
#include "support/operands.hpp"
#include "support/solver_oracle.hpp"

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)
/// The emulator runs only team kernels, so the host makes the table.
template <>
class tessera::MixedSizes<kernel_tests::EmulatedGpu> : public MixedSizes<kernel_tests::Exec> {
 public:
  template <class... Sizes>
  explicit MixedSizes(const kernel_tests::EmulatedGpu& /*exec*/, const Sizes&... sizes)
      : MixedSizes<kernel_tests::Exec>(kernel_tests::Exec(), sizes...) {}
};
#endif

namespace kernel_tests {
namespace {

namespace mixed = tessera::mixed;
using Sizes = std::vector<int>;

const Sizes orders{3, 0, 17, 1, 3, 8, 0, 33, 3, 3, 8, 2, 3, 3, 3, 3, 3, 17, 3};

Kokkos::View<const int*, Kokkos::HostSpace> view_of(const Sizes& sizes) {
  return Kokkos::View<const int*, Kokkos::HostSpace>(sizes.data(), sizes.size());
}

/// Matrices one after another, each column-major.
struct FlatBatch {
  FlatBatch(const Kind& kind, std::vector<Dense> all)
      : members(std::move(all)), array(kind, {total(), 1, 1}) {
    Index place = 0;
    for (Dense& member : members) {
      for (Exact& entry : member.entries) array.set({place++, 0, 0}, entry = kind.rounded(entry));
    }
    array.send();
  }

  static FlatBatch random(const Kind& kind, const Sizes& rows, const Sizes& cols, Random& random) {
    std::vector<Dense> all;
    all.reserve(rows.size());
    for (std::size_t p = 0; p < rows.size(); ++p)
      all.push_back(Dense::of(rows[p], cols[p], [&](Index, Index) { return random.value(kind); }));
    return {kind, all};
  }

  Index total() const {
    Index sum = 0;
    for (const Dense& member : members) sum += std::ssize(member.entries);
    return sum;
  }

  std::vector<Dense> received() {
    EXPECT_TRUE(array.receive("an output"));
    std::vector<Dense> all = members;
    Index place = 0;
    for (Dense& member : all) {
      for (Exact& entry : member.entries) entry = array.received({place++, 0, 0});
    }
    return all;
  }

  std::vector<Dense> members;
  Array array;
};

template <class T, class Space>
struct On {
  using Scalar = T;
  using Device = Space;
};

template <class Where>
class Mixed : public testing::Test {
 protected:
  void expect_small(const Dense& residual, long double scale) const {
    EXPECT_LE(residual.one_norm(), largest_ratio * scale * kind.unit_roundoff()) << residual.rows;
  }

  void expect_solved(const FlatBatch& a, Op op, FlatBatch& b) const {
    const std::vector<Dense> x = b.received();
    for (std::size_t p = 0; p < x.size(); ++p)
      expect_small(a.members[p].under(op) * x[p] - b.members[p],
                   a.members[p].one_norm() * x[p].one_norm());
  }

  void expect_infos(std::size_t failed, int status) {
    const std::vector<Dense> infos = info.received();
    for (std::size_t p = 0; p < infos.size(); ++p)
      EXPECT_EQ(infos[p](0, 0).re, p == failed ? status : 0) << p;
  }

  const Kind kind = kind_of<typename Where::Scalar>();
  Random random{1};
  const Sizes ones = Sizes(orders.size(), 1);
  using Device = typename Where::Device;
  const Device exec{};
  const tessera::MixedSizes<Device> sizes{exec, view_of(orders)};
  FlatBatch A = FlatBatch::random(kind, orders, orders, random);
  FlatBatch B = FlatBatch::random(kind, orders, ones, random);
  FlatBatch info{kind_of<int>(), std::vector(orders.size(), Dense::identity(1))};
};

using MixedSubjects =
    testing::Types<TESSERA_WITH_EMULATOR(On<double, EmulatedGpu>, ) On<double, Exec>,
                   On<ComplexFloat, Exec>>;
TYPED_TEST_SUITE(Mixed, MixedSubjects);

TYPED_TEST(Mixed, LuFactorsAndSolves) {
  using T = typename TypeParam::Scalar;
  const auto a = this->A.array.template vector<T>();
  const Kokkos::View<int*> pivots("pivots", this->sizes.vector_entries());
  EXPECT_EQ(this->sizes.matrix_entries(), this->A.total());
  mixed::getrf(this->exec, this->sizes, a, pivots, this->info.array.template vector<int>());
  this->expect_infos(0, 0);
  for (const Op op : every_op) {
    this->B.array.send();
    mixed::getrs(this->exec, this->sizes, op, a, pivots, this->B.array.template vector<T>());
    this->expect_solved(this->A, op, this->B);
  }
}

TYPED_TEST(Mixed, InversesBesideASingularMember) {
  using T = typename TypeParam::Scalar;
  this->A.members[5] = Dense{8, 8};
  FlatBatch a(this->kind, this->A.members);
  mixed::invert(this->exec, this->sizes, a.array.vector<T>(),
                this->info.array.template vector<int>());
  this->expect_infos(5, 1);
  const std::vector<Dense> x = a.received();
  for (std::size_t p = 0; p < x.size(); ++p) {
    if (p != 5)
      this->expect_small(Dense::identity(orders[p]) - x[p] * a.members[p],
                         orders[p] * x[p].one_norm() * a.members[p].one_norm());
  }
}

TYPED_TEST(Mixed, CholeskyFactorsAndSolves) {
  using T = typename TypeParam::Scalar;
  for (Dense& member : this->A.members)
    member = graded_matrix(this->kind, member.rows, member.rows, 100, true, this->random);
  for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
    const FlatBatch a(this->kind, this->A.members);
    this->B.array.send();
    mixed::potrf(this->exec, this->sizes, uplo, a.array.vector<T>(),
                 this->info.array.template vector<int>());
    mixed::potrs(this->exec, this->sizes, uplo, a.array.vector<T>(),
                 this->B.array.template vector<T>());
    this->expect_infos(0, 0);
    this->expect_solved(a, Op::none, this->B);
  }
}

TYPED_TEST(Mixed, ProductsOfOblongMembers) {
  using T = typename TypeParam::Scalar;
  using Table = tessera::MixedSizes<typename TypeParam::Device>;
  const Sizes n(orders.rbegin(), orders.rend());
  Sizes k = orders;
  std::ranges::rotate(k, k.begin() + 3);
  const auto operand = [&](Op op, const Sizes& rows, const Sizes& cols) {
    return FlatBatch::random(this->kind, is_transposed(op) ? cols : rows,
                             is_transposed(op) ? rows : cols, this->random);
  };
  const auto expect_products = [&](Op op_a, const FlatBatch& a, Op op_b, const FlatBatch& b,
                                   FlatBatch& c) {
    const std::vector<Dense> found = c.received();
    for (std::size_t p = 0; p < found.size(); ++p) {
      const Dense left = Exact{2} * a.members[p].under(op_a);
      const Dense right = b.members[p].under(op_b);
      this->expect_small(found[p] - left * right - Exact{-1} * c.members[p],
                         left.one_norm() * right.one_norm() + c.members[p].one_norm());
    }
  };
  for (const Op op : every_op) {
    const Op other = is_conjugated(op) ? Op::transpose : Op::conjugate;
    const FlatBatch a = operand(op, orders, k);
    const FlatBatch b = operand(other, k, n);
    FlatBatch c = operand(Op::none, orders, n);
    mixed::gemm(this->exec, Table(this->exec, view_of(orders), view_of(n), view_of(k)), op, other,
                2, a.array.vector<T>(), b.array.vector<T>(), -1, c.array.vector<T>());
    expect_products(op, a, other, b, c);

    const bool turned = is_transposed(op);
    const FlatBatch x = operand(Op::none, k, this->ones);
    FlatBatch y = operand(Op::none, orders, this->ones);
    mixed::gemv(this->exec,
                Table(this->exec, view_of(turned ? k : orders), view_of(turned ? orders : k)), op,
                2, a.array.vector<T>(), x.array.vector<T>(), -1, y.array.vector<T>());
    expect_products(op, a, Op::none, x, y);
  }
}

using MixedArguments = Operands;

TEST_F(MixedArguments, SizesAndLengthsMustAgree) {
  const Exec exec;
  const Sizes two{2, 3};
  const tessera::MixedSizes sizes(exec, view_of(two));
  const auto A = vector(13);
  const auto info = vector<int>(2);
  EXPECT_TRUE(refused([&] { tessera::MixedSizes(exec, view_of({2, -1})); }, {"m(1) is -1"}));
  EXPECT_TRUE(refused([&] { tessera::MixedSizes(exec, view_of(two), view_of({1})); },
                      {"2 members", "n has 1"}));
  EXPECT_TRUE(refused([&] { mixed::invert(exec, sizes, vector(12), info); },
                      {"invert", "A has length 12", "13"}));
  EXPECT_TRUE(refused([&] { mixed::getrf(exec, sizes, A, vector<int>(4), info); },
                      {"pivots has length 4", "5"}));
  EXPECT_TRUE(refused([&] { mixed::potrs(exec, sizes, Uplo::lower, A, matrix(5, 2)); },
                      {"B has stride 2"}));
  EXPECT_TRUE(refused([&] { mixed::gemm(exec, sizes, Op::none, Op::none, 1, A, A, 0, A); },
                      {"C overlaps A"}));
  const tessera::MixedSizes oblong(exec, view_of(two), view_of({2, 2}));
  EXPECT_TRUE(refused([&] { mixed::potrf(exec, oblong, Uplo::lower, vector(10), info); },
                      {"3x2", "square"}));
}

}  // namespace
}  // namespace kernel_tests
