// What a Newton loop does to its matrix between solves.

#include "support/events.hpp"
#include "support/sparse_fixtures.hpp"
#include "tessera/sparse/matrix/edit.hpp"
#include "tessera/sparse/matrix/triplet_plan.hpp"

namespace tessera::sparse_test {
namespace {

constexpr BlockOrder either_order[] = {BlockOrder::row_major, BlockOrder::column_major};

TEST(TripletPlan, SumsRepeatsAndSkipsNegativeIndicesAtEachRefill) {
  std::mt19937 random(1);
  std::vector<int> rows{-1, 99};
  std::vector<int> cols{99, -1};
  for (int k = 0; k < 150; ++k) {
    rows.push_back(static_cast<int>(random() % 14) - 2);
    cols.push_back(k % 9 == 0 ? -1 : 6 + static_cast<int>(random() % 12));
  }
  for (const BlockOrder order : either_order) {
    std::vector<double> values(rows.size(), std::nan(""));
    const TripletPlan plan(Exec(), 12, 18, 3, to_view(rows), to_view(cols), to_view(values), order);
    const auto& A = plan.matrix();
    Entries expected;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (rows[k] >= 0 && cols[k] >= 0)
        expected[{rows[k], cols[k]}] += values[k] = random_whole<double>(random);
    }
    const auto terms = to_view(values);
    const auto events = kernel_tests::Events::during([&] { plan.refill(terms); });
    EXPECT_EQ(without_zeros(entries_of(A)), expected);
    EXPECT_EQ(A.block_count(), 4 * 4);
    EXPECT_TRUE(columns_increase(A));
    EXPECT_EQ(events.kernels.size(), 1U);
    EXPECT_EQ(events.allocations.size() + events.fences.size(), 0U);
  }
}

TEST(TripletPlan, RefusesBadInputAndTakesNone) {
  const auto plan = [](const std::vector<int>& rows) {
    return TripletPlan(Exec(), 2, 2, 1, to_view(rows), to_view<int>({0, 1}),
                       to_view<double>({1, 2}));
  };
  EXPECT_EQ(plan({-1, -5}).matrix().block_count(), 0);
  EXPECT_THAT([&] { plan({-1, 2}); }, throws_with("row_indices(1) is 2"));
  EXPECT_THAT([&] { plan({0}); }, throws_with("they must match"));
  EXPECT_THAT([&] { plan({0, 1}).refill(to_view<double>({1})); }, throws_with("has 2 triplets"));
}

/// Unsorted, and the first diagonal block is stored twice.
BsrMatrix<double> untidy_matrix(BlockOrder order) {
  std::vector<double> values(20);
  std::iota(values.begin(), values.end(), 1);
  return matrix_of(2, 2, 2, {0, 3, 5}, {0, 1, 0, 1, 0}, values, order);
}

/// Expects edit(A) to turn each entry into rule(row, column, entry).
void expect_edit(const std::function<void(const BsrMatrix<double>&)>& edit,
                 const std::function<double(int, int, double)>& rule) {
  for (const BlockOrder order : either_order) {
    const auto A = untidy_matrix(order);
    Entries expected = entries_of(A);
    for (auto& [at, value] : expected)
      value = rule(static_cast<int>(at.first), static_cast<int>(at.second), value.real());
    edit(A);
    EXPECT_EQ(entries_of(A), expected);
  }
}

TEST(Editing, ScalesShiftsAndZeroes) {
  const auto ramp = to_view<double>({2, 3, 4, 5});
  expect_edit([&](const auto& A) { scale_rows(Exec(), A, ramp); },
              [](int i, int, double a) { return (i + 2) * a; });
  expect_edit([&](const auto& A) { scale_columns(Exec(), A, ramp); },
              [](int, int j, double a) { return (j + 2) * a; });
  expect_edit([&](const auto& A) { shift_diagonal(Exec(), A, 7); },
              [](int i, int j, double a) { return i == j ? a + 7 : a; });
  expect_edit([&](const auto& A) { shift_diagonal(Exec(), A, 7, ramp); },
              [](int i, int j, double a) { return i == j ? a + 7 * (i + 2) : a; });
  expect_edit([&](const auto& A) { zero_rows(Exec(), A, to_view<int>({3, 0, 3}), 9); },
              [](int i, int j, double a) { return i % 3 != 0 ? a
                                                  : i == j   ? 9
                                                             : 0; });
}

TEST(Editing, RefusesBadInputAndChangesNothing) {
  const auto A = matrix_of(2, 2, 1, {0, 1, 2}, {0, 0}, {1, 2});
  const auto bare = throws_with("block row 1 has no diagonal block");
  EXPECT_THAT([&] { shift_diagonal(Exec(), A, 1); }, bare);
  EXPECT_THAT([&] { zero_rows(Exec(), A, to_view<int>({0, 1})); }, bare);
  EXPECT_THAT([&] { zero_rows(Exec(), A, to_view<int>({0, 2})); }, throws_with("rows(1) is 2"));
  EXPECT_THAT([&] { scale_rows(Exec(), A, to_view<double>({1})); }, throws_with("factors has 1"));
  EXPECT_THAT([&] { scale_rows(Exec(), A, A.values()); }, throws_with("overlap"));
  EXPECT_THAT(to_vector(A.values()), ElementsAre(1, 2));
  zero_rows(Exec(), A, to_view<int>({1}), 0);
  EXPECT_THAT(to_vector(A.values()), ElementsAre(1, 0));
}

}  // namespace
}  // namespace tessera::sparse_test
