// KokkosBlas' calls on whole vectors and matrices, against loops in long double.

#include <KokkosBlas.hpp>
#include <KokkosBlas1_team_dot.hpp>
#include <KokkosKernels_ArithTraits.hpp>
#include <deque>

#include "support/dense.hpp"
#include "support/suite.hpp"

namespace kernel_tests::compat_blas {
namespace {

static_assert(std::same_as<KokkosKernels::ArithTraits<float>, Kokkos::ArithTraits<float>>);

template <class T>
class CompatBlas : public testing::Test {
 protected:
  struct Operand {
    Dense given;
    Array& array;
    Strided<T**> view = array.matrix<T>();

    Strided<T*> first_column() const { return Kokkos::subview(view, Kokkos::ALL, 0); }
  };

  Operand operand(Index rows, Index cols, const Storage& storage = {}) {
    Array& array = arrays_.emplace_back(kind_, Triple{rows, cols, 1}, storage);
    const Dense given =
        Dense::of(rows, cols, [&](Index, Index) { return kind_.rounded(random_.value(kind_)); });
    given.for_each([&](Index i, Index j) { array.set({i, j, 0}, given(i, j)); });
    array.send();
    return {given, array};
  }

  /// No entry is further from expected(i, j) than a few roundings of `size`.
  template <class Expected>
  void expect_entries(const Operand& output, long double size, const Expected& expected) const {
    ASSERT_TRUE(output.array.receive("an output"));
    long double worst = 0;
    output.given.for_each([&](Index i, Index j) {
      const long double error = (output.array.received({i, j, 0}) - expected(i, j)).modulus();
      if (!(error <= worst) && !std::isnan(worst)) worst = error;
    });
    EXPECT_LE(worst, largest_ratio * kind_.unit_roundoff() * size);
  }

  template <class Check>
  static void for_each_shape(const Check& check) {
    for (const auto& [rows, cols] : {std::pair(0, 2), {1, 1}, {5, 3}, {3000, 1}, {1100, 11}}) {
      for (const Order order : {layout_left, layout_right}) {
        SCOPED_TRACE(testing::Message() << rows << 'x' << cols << ", order " << order[0]);
        check(rows, cols, Storage{order});
      }
    }
  }

 private:
  const Kind kind_ = kind_of<T>();
  Random random_{3};
  std::deque<Array> arrays_;
};

using BlasScalars = testing::Types<double, ComplexFloat>;
TYPED_TEST_SUITE(CompatBlas, BlasScalars);

TYPED_TEST(CompatBlas, UpdatesTakeNumbersAndViews) {
  this->for_each_shape([&](Index rows, Index cols, const Storage& storage) {
    const auto x = this->operand(rows, cols, storage);
    const auto a = this->operand(cols, 1);
    const auto one = this->operand(1, 1);
    for (const Storage& of_y : {storage, Storage{layout_left}}) {
      const auto y = this->operand(rows, cols, of_y);
      KokkosBlas::axpby(2, x.view, -3, y.view);
      this->expect_entries(y, 5, [&](Index i, Index j) {
        return Exact{2} * x.given(i, j) - Exact{3} * y.given(i, j);
      });
      y.array.send();
      KokkosBlas::axpby(Exec(), a.first_column(), x.view, one.first_column(), y.view);
      this->expect_entries(y, 2, [&](Index i, Index j) {
        return a.given(j, 0) * x.given(i, j) + one.given(0, 0) * y.given(i, j);
      });
      y.array.send();
      const Kokkos::View<TypeParam, Kokkos::HostSpace> on_host("on_host");
      on_host() = 4;
      KokkosBlas::axpy(on_host, x.view, y.view);
      this->expect_entries(
          y, 5, [&](Index i, Index j) { return Exact{4} * x.given(i, j) + y.given(i, j); });

      KokkosBlas::fill(y.view, TypeParam(NAN));
      KokkosBlas::axpby(1, x.view, 0, y.view);
      this->expect_entries(y, 0, x.given);
      KokkosBlas::fill(Exec(), y.view, 7);
      this->expect_entries(y, 0, [](Index, Index) { return Exact{7}; });
    }
  });
}

TYPED_TEST(CompatBlas, ReductionsOfEachColumn) {
  this->for_each_shape([&](Index rows, Index cols, const Storage& storage) {
    const auto x = this->operand(rows, cols, storage);
    const auto y = this->operand(rows, cols);
    const auto r = this->operand(cols, 1);
    const auto expect_sums = [&](const auto& term) {
      this->expect_entries(r, rows, [&](Index j, Index) {
        Exact sum;
        for (Index i = 0; i < rows; ++i) sum = sum + term(x.given(i, j), i, j);
        return sum;
      });
    };
    KokkosBlas::dot(r.first_column(), x.view, y.view);
    expect_sums(
        [&](Exact value, Index i, Index j) { return Exact{value.re, -value.im} * y.given(i, j); });
    KokkosBlas::dot(Exec(), r.first_column(), x.view, y.first_column());
    expect_sums(
        [&](Exact value, Index i, Index) { return Exact{value.re, -value.im} * y.given(i, 0); });
    KokkosBlas::sum(r.first_column(), x.view);
    expect_sums([](Exact value, Index, Index) { return value; });
    KokkosBlas::nrm1(Exec(), r.first_column(), x.view);
    expect_sums(
        [](Exact value, Index, Index) { return Exact{std::abs(value.re) + std::abs(value.im)}; });
    KokkosBlas::nrm2_squared(r.first_column(), x.view);
    expect_sums([](Exact value, Index, Index) { return Exact{value.modulus() * value.modulus()}; });
    KokkosBlas::nrminf(r.first_column(), x.view);
    this->expect_entries(r, 1, [&](Index j, Index) {
      long double most = 0;
      for (Index i = 0; i < rows; ++i) most = std::max(most, x.given(i, j).modulus());
      return Exact{most};
    });
  });
}

TYPED_TEST(CompatBlas, GemmAndGemvInEveryMode) {
  for (const auto& [m, n, k] : {std::tuple(3, 4, 5), {70, 5, 9}, {6, 67, 0}, {33, 101, 20}}) {
    for (const auto& [letter, op] : {std::pair("N", Op::none),
                                     {"t", Op::transpose},
                                     {"C", Op::conjugate_transpose},
                                     {"H", Op::conjugate_transpose}}) {
      const bool turned = is_transposed(op);
      const auto a = this->operand(turned ? k : m, turned ? m : k, {layout_left});
      const auto b = this->operand(n, k);
      const auto c = this->operand(m, n, {turned ? layout_left : layout_right});
      KokkosBlas::gemm(letter, "C", 2, a.view, b.view, -1, c.view);
      this->expect_entries(c, k + 1, Exact{2} * a.given.under(op) * b.given.adjoint() - c.given);
      const auto x = this->operand(k, 1);
      const auto y = this->operand(m, 1);
      KokkosBlas::gemv(letter, 1, a.view, x.first_column(), 0, y.first_column());
      this->expect_entries(y, k, a.given.under(op) * x.given);
    }
  }
}

struct TeamDots {
  Kokkos::View<double*> x;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& member,
                                  int& wrong) const {
    wrong += KokkosBlas::Experimental::dot(member, x, x) != 4 * 900;
  }
};

TEST(CompatVectors, ResultsComeBackToTheHost) {
  const Kokkos::View<double*> x("x", 900);
  KokkosBlas::fill(x, -2);
  EXPECT_EQ(KokkosBlas::dot(x, x), 3600);
  EXPECT_EQ(KokkosBlas::nrm2(Exec(), x), 60);
  EXPECT_EQ(KokkosBlas::nrm1(x), 1800);
  EXPECT_EQ(KokkosBlas::sum(x), -1800);
  const Kokkos::View<double, Kokkos::HostSpace> on_host("on_host");
  KokkosBlas::nrm2(on_host, x);
  EXPECT_EQ(on_host(), 60);
  int wrong = -1;
  Kokkos::parallel_reduce(Kokkos::TeamPolicy<Exec>(3, Kokkos::AUTO), TeamDots{x}, wrong);
  EXPECT_EQ(wrong, 0);

  Kokkos::deep_copy(Kokkos::subview(x, 5), NAN);
  EXPECT_TRUE(std::isnan(KokkosBlas::nrminf(x)));
  const Kokkos::View<int*> counts("counts", 1000);
  KokkosBlas::fill(counts, -3);
  EXPECT_EQ(KokkosBlas::sum(counts) + KokkosBlas::nrminf(counts), -2997);
}

TEST(CompatVectors, ManyFloatsAddUpInDouble) {
  const Kokkos::View<float*> ones("ones", 20'000'000);
  KokkosBlas::fill(ones, 0.1F);
  EXPECT_NEAR(KokkosBlas::sum(ones), 2e6, 2);
}

TEST(CompatVectors, MismatchedOperandsThrow) {
  const Kokkos::View<double**> X("X", 4, 3);
  const Kokkos::View<double*> two("two", 2);
  const Kokkos::View<double*> three("three", 3);
  EXPECT_THROW(KokkosBlas::dot(two, three), std::runtime_error);
  EXPECT_THROW(KokkosBlas::nrm2(two, X), std::runtime_error);
  EXPECT_THROW(KokkosBlas::axpy(1, two, three), std::runtime_error);
  EXPECT_THROW(KokkosBlas::axpy(two, X, X), std::runtime_error);
  EXPECT_THROW(KokkosBlas::gemm("N", "N", 1, X, X, 0, X), std::runtime_error);
  EXPECT_THROW(KokkosBlas::gemm("N", "X", 1, X, X, 0, X), std::runtime_error);
}

}  // namespace
}  // namespace kernel_tests::compat_blas
